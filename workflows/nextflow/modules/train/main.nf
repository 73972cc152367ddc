include { flags ; operands ; stageCall } from '../../functions/command'

process SLICEWEAVE_TRAIN {
    label 'process_high'
    label 'process_gpu'
    // By content, so that earlier stages that ran again and gave the same bytes cost no training.
    cache 'deep'

    input:
    path pca, stageAs: 'pca/*'
    path graph, stageAs: 'graph/*'
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '0..*')
    val adjusted
    val settings

    output:
    path "${prefix}.parquet", emit: embedding
    path 'losses.parquet', emit: losses
    path 'adjusted/*.values', type: 'dir', emit: adjusted, optional: true

    script:
    prefix = task.ext.prefix ?: 'embedding'
    """
    ${stageCall('train', settings, task)} \\
        ${flags(input: pca, graph: graph, adjusted: adjusted ? 'adjusted' : null)} \\
        --output=${prefix}.parquet \\
        --losses=losses.parquet \\
        ${operands(counts.toList())}
    """

    stub:
    prefix = task.ext.prefix ?: 'embedding'
    """
    touch ${prefix}.parquet losses.parquet
    """
}
