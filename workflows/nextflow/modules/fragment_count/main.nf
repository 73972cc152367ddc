include { escapeName ; flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_FRAGMENT_COUNT {
    tag "${escapeName(meta.id)}"
    label 'process_medium'
    ext load_mb: { loadMb([slice, fragments, gtf, peaks]) }

    input:
    tuple val(meta), path(slice, stageAs: 'slice/*'), path(fragments, stageAs: 'fragments/*'), path(gtf, stageAs: 'gtf/*')
    path peaks, stageAs: 'peaks/*'
    val settings

    output:
    tuple val(meta), path("counts/${prefix}.counts"), emit: counts

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    ${stageCall('fragment-count', settings, task)} \\
        ${flags(peaks: peaks, slice: slice, fragments: fragments, gtf: gtf)} \\
        --output=counts/${prefix}.counts
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir -p counts/${prefix}.counts
    """
}
