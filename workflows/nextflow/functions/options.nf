// The options of the SLICEWEAVE subworkflow, which are the flags of `sliceweave run` and `sliceweave apply`.

def settingOptions() {
    return ['preset', 'method', 'domains', 'spatial', 'seed', 'label_column', 'device', 'adjusted']
}

// Those that name one file. `bim` names several.
def fileOptions() {
    return ['model', 'blacklist', 'gtf', 'genome', 'motifs', 'gene_sets', 'chain', 'peaks', 'pca', 'graph', 'embedding']
}

// A process takes an empty list for an absent file.
def optionalFile(path) {
    return path ? file(path, glob: false, checkIfExists: true) : []
}

// From a list, or from text with commas. A pattern's files are sorted by name.
def severalFiles(paths) {
    def names = paths instanceof List ? paths : (paths ?: '').toString().tokenize(',')
    return names.collectMany { name ->
        name instanceof Path ? [name] : files(name.toString(), checkIfExists: true).toSorted { path -> path.toString() }
    }
}

// A switch from the command line is text.
def isOn(value) {
    return value.toString().toLowerCase() in ['true', 'yes', 'on']
}
