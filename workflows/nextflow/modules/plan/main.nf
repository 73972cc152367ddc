// Neither has a stub: they open no data file, and a stub run needs its list of slices.
process SLICEWEAVE_PLAN {
    label 'process_single'
    ext load_mb: 0
    cache 'deep'

    input:
    tuple val(location), path(sheet, stageAs: 'sheet/*')
    path settings, stageAs: 'settings/*'
    val options

    output:
    // File by file, since publishing a folder deletes all that was in one of that name.
    path 'plan/*', emit: files
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), emit: versions

    script:
    planCall([input: location, config: settings, outdir: '.'] + options, task.ext.args ?: '')
}

// Publishing replaces whatever has a result's name. So at every start this checks the folder, and clears it of outdated results.
process SLICEWEAVE_CHECK_OUTDIR {
    label 'process_single'
    ext load_mb: 0
    cache false
    stageInMode 'symlink'

    input:
    tuple val(location), path(sheet, stageAs: 'sheet/*'), path(outdir, stageAs: 'outdir')
    path settings, stageAs: 'settings/*'
    val options

    output:
    val true, emit: done
    path 'stage.log', topic: sliceweave_logs, emit: logs

    script:
    planCall([input: location, config: settings, outdir: outdir.toRealPath(), engine: 'nextflow'] + options, task.ext.args ?: '')
}

// Users' names and paths stay text.
def planCall(Map flags, args) {
    def words = flags.collectMany { name, value ->
        def items = (value instanceof List ? value : [value]).findAll { item -> item != null && item.toString() }
        items.collect { item -> "'" + "--${name.replace('_', '-')}=${item}".replace("'", "'\\''") + "'" }
    }
    return "set -o pipefail\nsliceweave plan ${words.join(' ')} ${args} 2>&1 | tee stage.log >&2"
}
