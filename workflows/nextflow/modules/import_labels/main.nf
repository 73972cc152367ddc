include { flags ; operands ; quote ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_IMPORT_LABELS {
    label 'process_single'
    ext load_mb: { loadMb([spots, files]) }

    input:
    path spots, stageAs: 'spots/*'
    tuple val(samples), path(files, stageAs: 'slice?/*', arity: '0..*')
    val subsets
    val settings

    output:
    path "${prefix}.parquet", emit: labels

    script:
    prefix = task.ext.prefix ?: 'labels'
    def sources = [samples, files.toList()].transpose().collect { sample, source -> sample + '=' + source.toString() }
    def picks = subsets.collect { sample, subset -> "--subset ${quote(sample)} ${quote(subset)}" }
    """
    ${stageCall('import-labels', settings, task)} \\
        ${picks.join(' ')} ${flags(spots: spots)} \\
        --output=${prefix}.parquet \\
        ${operands(sources)}
    """

    stub:
    prefix = task.ext.prefix ?: 'labels'
    """
    touch ${prefix}.parquet
    """
}
