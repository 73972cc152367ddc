include { escapeName ; flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_SCORE_GENES {
    tag "${escapeName(meta.id)}"
    label 'process_medium'
    ext load_mb: { loadMb([counts, fragments, gtf]) }

    input:
    tuple val(meta), path(counts, stageAs: 'counts/*'), path(fragments, stageAs: 'fragments/*')
    path gtf, stageAs: 'gtf/*'
    val settings

    output:
    tuple val(meta), path("gene-scores/${prefix}.values"), emit: gene_scores

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    ${stageCall('score-genes', settings, task)} \\
        ${flags(gtf: gtf, slice: counts, fragments: fragments)} \\
        --output=gene-scores/${prefix}.values
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir -p gene-scores/${prefix}.values
    """
}
