include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_APPLY_MODEL {
    label 'process_medium'
    ext load_mb: { loadMb([model, pca, graph]) }

    input:
    path model, stageAs: 'model/*'
    path pca, stageAs: 'pca/*'
    path graph, stageAs: 'graph/*'
    val settings

    output:
    path "${prefix}.parquet", emit: embedding
    path 'domains.parquet', emit: domains
    path 'annotations.parquet', emit: annotations

    script:
    prefix = task.ext.prefix ?: 'embedding'
    """
    ${stageCall('apply-model', settings, task)} \\
        ${flags(model: model, input: pca, graph: graph)} \\
        --output=${prefix}.parquet \\
        --domains=domains.parquet \\
        --annotations=annotations.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'embedding'
    """
    touch ${prefix}.parquet domains.parquet annotations.parquet
    """
}
