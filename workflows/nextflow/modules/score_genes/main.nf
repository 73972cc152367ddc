// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_SCORE_GENES {
    tag "${escaped(meta.id)}"
    label 'process_medium'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (350 + 15.4 * megabytes([slice]) + 0.4 * megabytes([fragments, gtf])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(meta), path(slice, stageAs: 'slice/*'), path(fragments, stageAs: 'fragments/*')
    path gtf, stageAs: 'gtf/*'
    val settings

    output:
    tuple val(meta), path("gene-scores/${prefix}.values"), emit: gene_scores
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: escaped(meta.id)
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    score-genes \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--slice=', slice)} \\
        ${words('--fragments=', fragments)} \\
        ${words('--gtf=', gtf)} \\
        --output=gene-scores/${prefix}.values \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: escaped(meta.id)
    """
    mkdir -p gene-scores/${prefix}.values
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
