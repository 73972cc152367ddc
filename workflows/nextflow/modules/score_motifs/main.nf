// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_SCORE_MOTIFS {
    label 'process_high'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (1000 + 1.9 * megabytes([counts]) + 6.9 * megabytes([groups, markers])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    path genome, stageAs: 'genome/*'
    path motifs, stageAs: 'motifs/*'
    path groups, stageAs: 'groups/*'
    path markers, stageAs: 'markers/*'
    val write_matches
    val settings

    output:
    path "${prefix}.parquet", emit: motifs
    path 'deviations.parquet', emit: deviations
    path 'motif-enrichment.parquet', emit: enrichment
    path 'motif-matches.parquet', optional: true, emit: matches
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'motifs'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    score-motifs \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--genome=', genome)} \\
        ${words('--motifs=', motifs)} \\
        ${words('--groups=', groups)} \\
        ${words('--markers=', markers)} \\
        --output=${prefix}.parquet \\
        --deviations=deviations.parquet \\
        --enrichment=motif-enrichment.parquet \\
        ${write_matches ? '--matches=motif-matches.parquet' : ''} \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'motifs'
    """
    touch ${prefix}.parquet
    touch deviations.parquet
    touch motif-enrichment.parquet
    ${write_matches ? 'touch motif-matches.parquet' : ''}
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
