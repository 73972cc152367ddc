// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_TFIDF_PCA {
    label 'process_high'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (1050 + 9.4 * megabytes([counts])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    path model, stageAs: 'model/*'
    val write_projection
    val settings

    output:
    path "${prefix}.parquet", emit: pca
    path 'dropped.parquet', emit: dropped
    path 'qc.parquet', emit: qc
    path 'projection.safetensors', optional: true, emit: projection
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'pca'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    tfidf-pca \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--model=', model)} \\
        --output=${prefix}.parquet \\
        --dropped=dropped.parquet \\
        --qc=qc.parquet \\
        ${write_projection ? '--projection=projection.safetensors' : ''} \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'pca'
    """
    touch ${prefix}.parquet
    touch dropped.parquet
    touch qc.parquet
    ${write_projection ? 'touch projection.safetensors' : ''}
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
