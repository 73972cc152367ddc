include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_FIND_DOMAINS {
    label 'process_medium'
    ext load_mb: { loadMb([embedding, labels, graph]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path labels, stageAs: 'labels/*'
    path graph, stageAs: 'graph/*'
    val settings

    output:
    path "${prefix}.parquet", emit: domains
    path 'choice.parquet', emit: choice
    path 'levels.parquet', emit: levels

    script:
    prefix = task.ext.prefix ?: 'domains'
    """
    ${stageCall('find-domains', settings, task)} \\
        ${flags(input: embedding, labels: labels, graph: graph)} \\
        --output=${prefix}.parquet \\
        --levels=levels.parquet \\
        --choice=choice.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'domains'
    """
    touch ${prefix}.parquet choice.parquet levels.parquet
    """
}
