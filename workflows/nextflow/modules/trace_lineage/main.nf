// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_TRACE_LINEAGE {
    label 'process_medium'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (350 + 15.7 * megabytes([embedding, groups]) + 7.2 * megabytes([folders])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    path embedding, stageAs: 'embedding/*'
    path groups, stageAs: 'groups/*'
    tuple val(folders_names), path(folders, stageAs: 'folders?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.parquet", emit: lineage
    path 'pseudotime.parquet', optional: true, emit: pseudotime
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'lineage'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    trace-lineage \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--input=', embedding)} \\
        ${words('--groups=', groups)} \\
        --output=${prefix}.parquet \\
        ${folders_names ? '--pseudotime=pseudotime.parquet' : ''} \\
        -- ${words('', folders)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'lineage'
    """
    touch ${prefix}.parquet
    ${folders_names ? 'touch pseudotime.parquet' : ''}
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
