include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_EMBED_UMAP {
    label 'process_medium'
    ext load_mb: { loadMb([embedding, before]) }

    input:
    path embedding, stageAs: 'embedding/*'
    path before, stageAs: 'before/*'
    val settings

    output:
    path "${prefix}.parquet", emit: umap

    script:
    prefix = task.ext.prefix ?: 'umap'
    """
    ${stageCall('embed-umap', settings, task)} \\
        ${flags(input: embedding, before: before)} \\
        --output=${prefix}.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'umap'
    """
    touch ${prefix}.parquet
    """
}
