// Each value as one word of the shell, after the prefix, so that users' names and paths stay text.
def words(String prefix, values) {
    def given = (values instanceof List ? values.toList() : [values]).findAll { value -> value != null && value.toString() }
    return given.collect { value -> "'" + (prefix + value).replace("'", "'\\''") + "'" }.join(' ')
}

// Nextflow puts tags and file names into its own scripts and glob patterns, partly unescaped.
def escaped(name) {
    return URLEncoder.encode(name.toString(), 'UTF-8').replace('*', '%2A').replace('+', '%20')
}

// The size of some inputs once unpacked. Of a folder only tables and matrices count, since a vendor's also holds reads.
def megabytes(List inputs) {
    def paths = inputs.collectMany { staged -> staged instanceof List ? staged.toList() : [staged] }.collect { staged -> staged.toRealPath() }
    def read = paths.collectMany { path ->
        path.isDirectory() ? path.listFiles().findAll { entry -> entry.name =~ /(?<!transcripts|boundaries)\.parquet$|matrix\.(h5|mtx)|by_gene|exprMat/ } : [path]
    }
    return read.collect { path -> path.size() * (path.name.endsWith('gz') ? 4 : 1) }.sum(0) / 1000000
}
