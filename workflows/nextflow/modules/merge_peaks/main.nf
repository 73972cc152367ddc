include { flags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_MERGE_PEAKS {
    label 'process_low'
    ext load_mb: { loadMb([sources, blacklist]) }

    input:
    tuple val(samples), path(sources, stageAs: 'slice?/*', arity: '1..*')
    path blacklist, stageAs: 'blacklist/*'
    val settings

    output:
    path "${prefix}.parquet", emit: peaks

    script:
    prefix = task.ext.prefix ?: 'peaks'
    """
    ${stageCall('merge-peaks', settings, task)} \\
        ${flags(blacklist: blacklist)} \\
        --output=${prefix}.parquet \\
        ${operands(sources)}
    """

    stub:
    prefix = task.ext.prefix ?: 'peaks'
    """
    touch ${prefix}.parquet
    """
}
