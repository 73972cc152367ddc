// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_IMPORT_OBS {
    label 'process_low'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (150 + 18.8 * megabytes([spots]) + 5.7 * megabytes([matrices])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    path spots, stageAs: 'spots/*'
    tuple val(matrices_names), path(matrices, stageAs: 'matrices?/*', arity: '0..*')
    val subset
    val settings

    output:
    path "${prefix}.parquet", emit: obs
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'obs'
    def named_matrices = [matrices_names, matrices.toList()].transpose().collect { sample, path -> words("${sample}=", path) }
    def named_subset = subset.collect { sample, text -> words('', ['--subset', sample, text]) }
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    import-obs \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--spots=', spots)} \\
        ${named_subset.join(' ')} \\
        --output=${prefix}.parquet \\
        -- ${named_matrices.join(' ')} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'obs'
    """
    touch ${prefix}.parquet
    touch stage.log
    """
}

// Each value as one word of the shell, after the prefix, so that users' names and paths stay text.
def words(String prefix, values) {
    def given = (values instanceof List ? values.toList() : [values]).findAll { value -> value != null && value.toString() }
    return given.collect { value -> "'" + (prefix + value).replace("'", "'\\''") + "'" }.join(' ')
}

// The size of some inputs once unpacked. Of a folder only tables and matrices count, since a vendor's also holds reads.
def megabytes(List inputs) {
    def paths = inputs.collectMany { staged -> staged instanceof List ? staged.toList() : [staged] }.collect { staged -> staged.toRealPath() }
    def read = paths.collectMany { path ->
        path.isDirectory() ? path.listFiles().findAll { entry -> entry.name =~ /(?<!transcripts|boundaries)\.parquet$|matrix\.(h5|mtx)|by_gene|exprMat/ } : [path]
    }
    return read.collect { path -> path.size() * (path.name.endsWith('gz') ? 4 : 1) }.sum(0) / 1000000
}
