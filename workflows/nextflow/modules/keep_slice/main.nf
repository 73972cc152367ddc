// Written by `make workflows` from src/pipeline/. Edits here are lost.
include { escaped } from '../../functions/channels'

// An edit may make the same bytes again, in a new folder. This task is cached by content, so it hands on the old
// folder and the later stages stay cached. Caching those by content would make Nextflow read all their inputs at every start.
process SLICEWEAVE_KEEP_SLICE {
    tag "${escaped(meta.id)}"
    label 'process_single'
    ext load_mb: 0
    cache 'deep'

    input:
    tuple val(meta), path(tables, stageAs: 'tables/*', arity: '0..*')

    output:
    tuple val(meta), path("slices/${prefix}.slice"), emit: slice

    script:
    prefix = task.ext.prefix ?: escaped(meta.id)
    """
    mkdir -p tables slices
    cp -RL tables slices/${prefix}.slice
    """
}
