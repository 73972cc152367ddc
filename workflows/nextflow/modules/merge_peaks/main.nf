include { operands ; stageCall } from '../../functions/command'

process SLICEWEAVE_MERGE_PEAKS {
    label 'process_low'

    input:
    tuple val(samples), path(sources, stageAs: 'slice?/*', arity: '1..*')
    val settings

    output:
    path "${prefix}.parquet", emit: peaks

    script:
    prefix = task.ext.prefix ?: 'peaks'
    """
    ${stageCall('merge-peaks', settings, task)} \\
        --output=${prefix}.parquet \\
        ${operands(sources)}
    """

    stub:
    prefix = task.ext.prefix ?: 'peaks'
    """
    touch ${prefix}.parquet
    """
}
