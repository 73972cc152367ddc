include { flags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_TFIDF_PCA {
    label 'process_high'
    ext load_mb: { loadMb([counts, model]) }

    input:
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '1..*')
    path model, stageAs: 'model/*'
    val for_model
    val settings

    output:
    path "${prefix}.parquet", emit: pca
    path 'dropped.parquet', emit: dropped
    path 'qc.parquet', emit: qc
    path 'projection.safetensors', emit: projection, optional: true

    script:
    prefix = task.ext.prefix ?: 'pca'
    """
    ${stageCall('tfidf-pca', settings, task)} \\
        ${flags(model: model, projection: for_model ? 'projection.safetensors' : null)} \\
        --output=${prefix}.parquet \\
        --dropped=dropped.parquet \\
        --qc=qc.parquet \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'pca'
    """
    touch ${prefix}.parquet dropped.parquet qc.parquet ${for_model ? 'projection.safetensors' : ''}
    """
}
