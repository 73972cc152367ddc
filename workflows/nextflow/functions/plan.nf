// Reads what `sliceweave plan` wrote. The plan has checked it all.

// A map from column to text for each slice, in the sheet's order.
def readSheet(Path plan) {
    def rows = plan.resolve('samples.csv').readLines().collect { line -> cells(line) }
    return rows.tail().collect { row -> [rows.head(), row].transpose().collectEntries() }
}

// splitCsv does not know that a doubled quote stands for a quote.
def cells(String line) {
    return (line + ',').findAll('(?:"((?:[^"]|"")*)"|([^,]*)),') { _whole, quoted, bare ->
        quoted == null ? bare : quoted.replace('""', '"')
    }
}

// A process takes an empty list for an absent file.
def optionalFile(path) {
    return path ? file(path, glob: false, checkIfExists: true) : []
}

// A switch from the command line is text.
def isOn(value) {
    return value.toString().toLowerCase() in ['true', 'yes', 'on']
}
