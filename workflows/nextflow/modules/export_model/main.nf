include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_EXPORT_MODEL {
    label 'process_low'
    ext load_mb: { loadMb([embedding, labels, domains, projection, weights]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path labels, stageAs: 'labels/*'
    path domains, stageAs: 'domains/*'
    path projection, stageAs: 'projection/*'
    path weights, stageAs: 'weights/*'
    val settings

    output:
    path "${prefix}.safetensors", emit: model

    script:
    prefix = task.ext.prefix ?: 'model'
    """
    ${stageCall('export-model', settings, task)} \\
        ${flags(input: embedding, labels: labels, domains: domains, projection: projection, weights: weights)} \\
        --output=${prefix}.safetensors
    """

    stub:
    prefix = task.ext.prefix ?: 'model'
    """
    touch ${prefix}.safetensors
    """
}
