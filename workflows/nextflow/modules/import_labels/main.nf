include { flags ; operands ; stageCall } from '../../functions/command'

process SLICEWEAVE_IMPORT_LABELS {
    label 'process_single'

    input:
    path spots, stageAs: 'spots/*'
    tuple val(samples), path(files, stageAs: 'slice?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.parquet", emit: labels

    script:
    prefix = task.ext.prefix ?: 'labels'
    def sources = [samples, files.toList()].transpose().collect { sample, source -> sample + '=' + source.toString() }
    """
    ${stageCall('import-labels', settings, task)} \\
        ${flags(spots: spots)} \\
        --output=${prefix}.parquet \\
        ${operands(sources)}
    """

    stub:
    prefix = task.ext.prefix ?: 'labels'
    """
    touch ${prefix}.parquet
    """
}
