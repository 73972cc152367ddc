include { operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_TFIDF_PCA {
    label 'process_high'
    ext load_mb: { loadMb([counts]) }

    input:
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '1..*')
    val settings

    output:
    path "${prefix}.parquet", emit: pca
    path 'dropped.parquet', emit: dropped
    path 'qc.parquet', emit: qc

    script:
    prefix = task.ext.prefix ?: 'pca'
    """
    ${stageCall('tfidf-pca', settings, task)} \\
        --output=${prefix}.parquet \\
        --dropped=dropped.parquet \\
        --qc=qc.parquet \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'pca'
    """
    touch ${prefix}.parquet dropped.parquet qc.parquet
    """
}
