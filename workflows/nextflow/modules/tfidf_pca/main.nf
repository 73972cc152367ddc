include { operands ; stageCall } from '../../functions/command'

process SLICEWEAVE_TFIDF_PCA {
    label 'process_high'

    input:
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '1..*')
    val settings

    output:
    path "${prefix}.parquet", emit: pca
    path 'dropped.parquet', emit: dropped

    script:
    prefix = task.ext.prefix ?: 'pca'
    """
    ${stageCall('tfidf-pca', settings, task)} \\
        --output=${prefix}.parquet \\
        --dropped=dropped.parquet \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'pca'
    """
    touch ${prefix}.parquet dropped.parquet
    """
}
