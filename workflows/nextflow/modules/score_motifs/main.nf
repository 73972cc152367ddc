include { flags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_SCORE_MOTIFS {
    label 'process_high'
    ext load_mb: { loadMb([counts, genome, motifs, groups, markers]) }

    input:
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '1..*')
    path genome, stageAs: 'genome/*'
    path motifs, stageAs: 'motifs/*'
    path groups, stageAs: 'groups/*'
    path markers, stageAs: 'markers/*'
    val settings

    output:
    path "${prefix}.parquet", emit: motifs
    path 'deviations.parquet', emit: deviations
    path 'motif-enrichment.parquet', emit: enrichment

    script:
    prefix = task.ext.prefix ?: 'motifs'
    """
    ${stageCall('score-motifs', settings, task)} \\
        ${flags(genome: genome, motifs: motifs, groups: groups, markers: markers)} \\
        --output=${prefix}.parquet \\
        --deviations=deviations.parquet \\
        --enrichment=motif-enrichment.parquet \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'motifs'
    """
    touch ${prefix}.parquet deviations.parquet motif-enrichment.parquet
    """
}
