include { flags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_TRACE_LINEAGE {
    label 'process_medium'
    ext load_mb: { loadMb([embedding, groups, counts]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path groups, stageAs: 'groups/*'
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.parquet", emit: lineage
    path 'pseudotime.parquet', emit: pseudotime, optional: true

    script:
    prefix = task.ext.prefix ?: 'lineage'
    def pseudotime = samples ? 'pseudotime.parquet' : null
    """
    ${stageCall('trace-lineage', settings, task)} \\
        ${flags(input: embedding, groups: groups, pseudotime: pseudotime)} \\
        --output=${prefix}.parquet \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'lineage'
    def pseudotime = samples ? 'pseudotime.parquet' : null
    """
    touch ${prefix}.parquet ${pseudotime ?: ''}
    """
}
