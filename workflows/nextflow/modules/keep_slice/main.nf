include { escapeName } from '../../functions/command'
include { loadMb } from '../../functions/resources'

// Editing a label in an h5ad imports the slice again, with the same bytes in a new folder. This task is cached
// by content, so it hands on the old folder and the later stages stay cached. Caching fragment-count by content
// instead would make Nextflow read every fragments file at every start.
process SLICEWEAVE_KEEP_SLICE {
    tag "${escapeName(meta.id)}"
    label 'process_single'
    ext load_mb: { loadMb([tables]) }
    cache 'deep'

    input:
    tuple val(meta), path(tables, stageAs: 'tables/*', arity: '0..*')

    output:
    tuple val(meta), path("slices/${prefix}.slice"), emit: slice

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir slices
    cp -RL tables slices/${prefix}.slice
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir -p slices/${prefix}.slice
    """
}
