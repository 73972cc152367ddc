// Publishing replaces whatever has a result's name, so these stop the run first. The layout is conf/publish.config's.

// The results that are already in options.outdir, and that a run with these options writes again.
def replacedResults(Map options) {
    if (!options.outdir) {
        return []
    }
    def names = ['plan/samples.csv', 'labels.parquet', 'domains.parquet', 'annotations.parquet', 'metrics.parquet']
    names += [
        'import-slice', 'merge-peaks', 'fragment-count', 'tfidf-pca', 'import-labels',
        'build-graph', 'train', 'find-domains', 'annotate', 'evaluate',
    ].collect { stage -> "plan/${stage}.yaml" }
    names += options.graph ? [] : ['graph.parquet']
    names += options.embedding ? [] : ['embedding.parquet', 'losses.parquet']

    def outdir = file(options.outdir.toString(), glob: false)
    def folders = []
    if (!options.pca && !options.embedding) {
        names += ['pca.parquet', 'dropped.parquet'] + (options.peaks ? [] : ['peaks.parquet'])
        folders = entries(outdir.resolve('slices'), '.slice') + entries(outdir.resolve('counts'), '.counts')
        folders += entries(outdir.resolve('adjusted'), '.values')
    }
    return names.collect { name -> outdir.resolve(name.toString()) }.findAll { path -> path.exists() } + folders
}

def entries(Path folder, String suffix) {
    return folder.isDirectory() ? folder.listFiles().findAll { path -> path.name.endsWith(suffix) && path.exists() } : []
}

def protectInputs(List inputs, Map options) {
    def results = replacedResults(options).collect { path -> realName(path) }
    def faults = inputs
        .findAll { name -> name != null && name != '' && name != [] }
        .collect { name -> file(name.toString(), glob: false) }
        .findAll { path -> path.exists() }
        .findAll { path ->
            def real = realName(path)
            results.any { result -> real.startsWith(result) }
        }
        .collect { path -> "the run would overwrite its input ${path}; move that, or choose another --outdir" }
    if (faults) {
        error(faults.unique().join('\n'))
    }
}

// With its last slash, a folder's name starts only the names of its own files.
def realName(Path path) {
    return (path.scheme == 'file' ? path.toRealPath() : path).toUriString() + '/'
}

def protectFromStubs(Map options) {
    def table = replacedResults(options).find { path -> path.name.endsWith('.parquet') && path.size() > 0 }
    if (table != null) {
        error("-stub-run would replace ${table} and the other results with empty files; choose another --outdir")
    }
}
