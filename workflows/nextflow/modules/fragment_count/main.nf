include { escapeName ; flags ; stageCall } from '../../functions/command'

process SLICEWEAVE_FRAGMENT_COUNT {
    tag "${escapeName(meta.id)}"
    label 'process_medium'

    input:
    tuple val(meta), path(slice, stageAs: 'slice/*'), path(fragments, stageAs: 'fragments/*')
    path peaks, stageAs: 'peaks/*'
    val settings

    output:
    tuple val(meta), path("${prefix}.counts"), emit: counts

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    ${stageCall('fragment-count', settings, task)} \\
        ${flags(peaks: peaks, slice: slice, fragments: fragments)} \\
        --output=${prefix}.counts
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir -- ${prefix}.counts
    """
}
