include { escapeName ; flags ; stageCall } from '../../functions/command'

process SLICEWEAVE_IMPORT_SLICE {
    tag "${escapeName(meta.id)}"
    label 'process_low'

    input:
    tuple val(meta), path(matrix, stageAs: 'matrix/*'), path(positions, stageAs: 'positions/*')
    val settings

    output:
    tuple val(meta), path("${prefix}.slice"), emit: slice

    script:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    ${stageCall('import-slice', settings, task)} \\
        ${flags(sample: meta.id, matrix: matrix, positions: positions)} \\
        --output=${prefix}.slice
    """

    stub:
    prefix = task.ext.prefix ?: escapeName(meta.id)
    """
    mkdir -- ${prefix}.slice
    """
}
