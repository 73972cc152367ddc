// Publishing replaces whatever has a result's name, so these stop the run first. The layout is conf/publish.config's.

// The results that are already in options.outdir, and that a run with these options may write again.
def replacedResults(Map options) {
    if (!options.outdir) {
        return []
    }
    def stages = [
        'import-slice', 'merge-peaks', 'fragment-count', 'tfidf-pca', 'import-labels', 'build-graph', 'train',
        'find-domains', 'annotate', 'evaluate', 'find-markers', 'score-genes', 'score-motifs', 'enrich-terms',
        'export-peaks', 'trace-lineage', 'embed-umap', 'export-h5ad', 'write-report', 'export-model', 'apply-model',
    ]
    def names = ['plan/samples.csv', 'plan/steps.json', 'integrated.h5ad', 'report.html']
    def tables = ['labels', 'domains', 'annotations', 'metrics']
    tables += options.model ? [] : ['levels', 'choice', 'lineage', 'umap']
    tables += options.graph ? [] : ['graph']
    tables += options.embedding ? [] : ['embedding']
    tables += options.embedding || options.model ? [] : ['losses']

    def outdir = file(options.outdir.toString(), glob: false)
    def suffixes = [:]
    def reduces = !options.pca && !options.embedding
    if (reduces) {
        tables += ['pca', 'dropped', 'qc']
        suffixes += [slices: '.slice', counts: '.counts']
    }
    if (reduces && !options.model) {
        names += ['peak-sets', 'projection.safetensors', 'weights.safetensors', 'model.safetensors']
        tables += options.peaks ? [] : ['peaks']
        tables += [
            'markers', 'tested', 'gene-markers', 'tested-genes',
            'motifs', 'deviations', 'motif-enrichment', 'terms', 'pseudotime',
        ]
        suffixes += [adjusted: '.values', rna: '.slice', 'gene-scores': '.values']
    }
    def folders = suffixes.collectMany { parent, suffix -> entries(outdir.resolve(parent), suffix) }
    names += stages.collect { stage -> "plan/${stage}.yaml" } + tables.collect { table -> "${table}.parquet" }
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
