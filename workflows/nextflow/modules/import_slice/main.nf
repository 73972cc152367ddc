include { escapeName ; flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_IMPORT_SLICE {
    tag "${escapeName(meta.id)}"
    label 'process_low'
    ext load_mb: { loadMb([matrix, fragments, positions]) }

    input:
    tuple val(meta), val(subset), path(matrix, stageAs: 'matrix/*'), path(fragments, stageAs: 'fragments/*'), path(positions, stageAs: 'positions/*')
    val is_rna
    val settings

    output:
    tuple val(meta), path("${parent}/${prefix}.slice"), emit: slice

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    parent = is_rna ? 'rna' : 'imported'
    """
    ${stageCall('import-slice', settings, task)} \\
        ${flags(sample: meta.id, subset: subset, matrix: matrix, fragments: fragments, positions: positions)} \\
        ${is_rna ? '--paired-rna' : ''} \\
        --output=${parent}/${prefix}.slice
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    parent = is_rna ? 'rna' : 'imported'
    """
    mkdir -p ${parent}/${prefix}.slice
    """
}
