// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_WRITE_REPORT {
    label 'process_low'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (300 + 10.7 * megabytes([embedding, tables]) + 4.2 * megabytes([genes, counts])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    path embedding, stageAs: 'embedding/*'
    tuple val(table_flags), path(tables, stageAs: 'tables?/*', arity: '0..*')
    tuple val(genes_names), path(genes, stageAs: 'genes?/*', arity: '0..*')
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.html", emit: report
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'report'
    def named_tables = [table_flags, tables.toList()].transpose().collect { flag, table -> words('--' + flag.replace('_', '-') + '=', table) }
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    write-report \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--input=', embedding)} \\
        ${words('--genes=', genes)} \\
        ${named_tables.join(' ')} \\
        --output=${prefix}.html \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'report'
    """
    touch ${prefix}.html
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
