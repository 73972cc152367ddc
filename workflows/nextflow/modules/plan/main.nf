include { flags } from '../../functions/command'
include { loadMb } from '../../functions/resources'

// It has no stub: it opens no data file, and a stub run needs its list of slices.
process SLICEWEAVE_PLAN {
    label 'process_single'
    ext load_mb: { loadMb([sheet, settings]) }

    input:
    tuple val(location), path(sheet, stageAs: 'sheet/*')
    path settings, stageAs: 'settings/*'
    val options

    output:
    // File by file, since publishing a folder deletes all that was in one of that name.
    path 'plan/*', emit: files
    tuple val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), emit: versions

    script:
    """
    sliceweave plan ${flags([input: location, config: settings] + options)} --outdir . ${task.ext.args ?: ''}
    """
}
