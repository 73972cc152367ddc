// Makes the plan, once the folder of results is known to be safe, and passes on every stage's warnings.

include { SLICEWEAVE_CHECK_OUTDIR ; SLICEWEAVE_PLAN } from '../../modules/plan'

workflow SLICEWEAVE_PREPARATION {
    take:
    ch_sheet
    settings_file
    options

    main:
    def flags = options.findAll { name, _value -> name != 'outdir' }.collectEntries { name, value ->
        [name, (value instanceof List ? value : [value]).collect { item -> (item instanceof Path ? item.toRealPath() : item)?.toString() }]
    }
    // A container sees the sheet's folder only under its real name.
    ch_located = ch_sheet.map { sheet -> [sheet.parent.toRealPath().resolve(sheet.name).toString(), sheet] }
    def outdir = options.outdir ? file(options.outdir.toString(), glob: false) : null
    if (outdir != null && outdir.scheme == 'file') {
        outdir.mkdirs()
        SLICEWEAVE_CHECK_OUTDIR(ch_located.map { located -> located + [outdir] }, settings_file, flags)
        ch_located = ch_located.combine(SLICEWEAVE_CHECK_OUTDIR.out.done).map { location, sheet, _done -> [location, sheet] }
    }
    SLICEWEAVE_PLAN(ch_located, settings_file, flags)
    plan = SLICEWEAVE_PLAN.out.files.collect().map { written -> written.first().parent }
    versions = SLICEWEAVE_PLAN.out.versions

    channel.topic('sliceweave_logs')
        .flatMap { printed -> printed.readLines().findAll { line -> line.contains(': warning: ') } }
        .unique()
        .subscribe { line -> log.warn(line) }

    emit:
    plan
    versions
}
