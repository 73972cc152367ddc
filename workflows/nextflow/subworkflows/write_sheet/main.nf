// For pipelines that make the slices' files themselves, and so have a channel but no samples.csv.

workflow SLICEWEAVE_WRITE_SHEET {
    take:
    ch_slices // [meta, files]: meta.id names the slice, and files maps the sheet's columns to files

    main:
    // Slices arrive in any order, but their order changes the result.
    ch_sheet = ch_slices
        .toSortedList { first, second -> (first[0].order <=> second[0].order) ?: (first[0].id <=> second[0].id) }
        .map { slices -> sheetText(slices) }
        .collectFile(name: 'samples.csv')

    emit:
    ch_sheet
}

def sheetText(List slices) {
    def columns = slices.collectMany { _meta, paths -> paths.keySet() as List }.unique()
    def rows = slices.collect { meta, paths -> [meta.id] + columns.collect { column -> paths[column] ?: '' } }
    return ([['sample'] + columns] + rows)
        .collect { row -> row.collect { cell -> '"' + cell.toString().replace('"', '""') + '"' }.join(',') + '\n' }
        .join()
}
