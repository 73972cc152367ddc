include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_ANNOTATE {
    label 'process_low'
    ext load_mb: { loadMb([embedding, labels]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path labels, stageAs: 'labels/*'
    val settings

    output:
    path "${prefix}.parquet", emit: annotations

    script:
    prefix = task.ext.prefix ?: 'annotations'
    """
    ${stageCall('annotate', settings, task)} \\
        ${flags(input: embedding, labels: labels)} \\
        --output=${prefix}.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'annotations'
    """
    touch ${prefix}.parquet
    """
}
