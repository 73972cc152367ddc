include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_ENRICH_TERMS {
    label 'process_single'
    ext load_mb: { loadMb([markers, tested, gene_sets]) }

    input:
    path markers, stageAs: 'markers/*'
    path tested, stageAs: 'tested/*'
    path gene_sets, stageAs: 'gene_sets/*'
    val settings

    output:
    path "${prefix}.parquet", emit: terms

    script:
    prefix = task.ext.prefix ?: 'terms'
    """
    ${stageCall('enrich-terms', settings, task)} \\
        ${flags(markers: markers, tested: tested, gene_sets: gene_sets)} \\
        --output=${prefix}.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'terms'
    """
    touch ${prefix}.parquet
    """
}
