include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_EXPORT_PEAKS {
    label 'process_medium'
    ext load_mb: { loadMb([markers, tested, chain, bim]) }

    input:
    path markers, stageAs: 'markers/*'
    path tested, stageAs: 'tested/*'
    path chain, stageAs: 'chain/*'
    tuple val(locations), path(bim, stageAs: 'bim?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}", emit: peak_sets

    script:
    prefix = task.ext.prefix ?: 'peak-sets'
    """
    ${stageCall('export-peaks', settings, task)} \\
        ${flags(markers: markers, tested: tested, chain: chain, bim: bim)} \\
        --outdir=${prefix}
    """

    stub:
    prefix = task.ext.prefix ?: 'peak-sets'
    """
    mkdir -- ${prefix}
    """
}
