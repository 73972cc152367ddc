// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_IMPORT_SLICE {
    tag "${escaped(meta.id)}"
    label 'process_low'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (500 + 7.7 * megabytes([matrix]) + 0.2 * megabytes([fragments, positions])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(meta), val(subset), path(matrix, stageAs: 'matrix/*'), path(fragments, stageAs: 'fragments/*'), path(positions, stageAs: 'positions/*')
    val paired_rna
    val settings

    output:
    tuple val(meta), path("${parent}/${prefix}.slice"), emit: slice
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: escaped(meta.id)
    parent = paired_rna ? 'rna' : 'imported'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    import-slice \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--sample=', meta.id)} \\
        ${words('--subset=', subset)} \\
        ${words('--matrix=', matrix)} \\
        ${words('--fragments=', fragments)} \\
        ${words('--positions=', positions)} \\
        ${paired_rna ? '--paired-rna' : ''} \\
        --output=${parent}/${prefix}.slice \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: escaped(meta.id)
    parent = paired_rna ? 'rna' : 'imported'
    """
    mkdir -p ${parent}/${prefix}.slice
    touch stage.log
    """
}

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
