include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_EVALUATE {
    label 'process_medium'
    ext load_mb: { loadMb([embedding, labels, domains, graph, before]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path labels, stageAs: 'labels/*'
    path domains, stageAs: 'domains/*'
    path graph, stageAs: 'graph/*'
    path before, stageAs: 'before/*'
    val settings

    output:
    path "${prefix}.parquet", emit: metrics

    script:
    prefix = task.ext.prefix ?: 'metrics'
    """
    ${stageCall('evaluate', settings, task)} \\
        ${flags(input: embedding, domains: domains, labels: labels, graph: graph, before: before)} \\
        --output=${prefix}.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'metrics'
    """
    touch ${prefix}.parquet
    """
}
