// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_COMPARE_CONDITIONS {
    label 'process_high'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (700 + 1.9 * megabytes([counts, genes]) + 6.9 * megabytes([design, groups, motifs, deviations, matches])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    path design, stageAs: 'design/*'
    path groups, stageAs: 'groups/*'
    tuple val(genes_names), path(genes, stageAs: 'genes?/*', arity: '0..*')
    path gene_sets, stageAs: 'gene_sets/*'
    path motifs, stageAs: 'motifs/*'
    path deviations, stageAs: 'deviations/*'
    path matches, stageAs: 'matches/*'
    val write_gene_differences
    val write_motif_differences
    val write_enriched_terms
    val write_enriched_motifs
    val settings

    output:
    path "${prefix}.parquet", emit: differences
    path 'abundance.parquet', emit: abundance
    path 'pseudobulk', emit: pseudobulk
    path 'gene-differences.parquet', optional: true, emit: gene_differences
    path 'motif-differences.parquet', optional: true, emit: motif_differences
    path 'difference-terms.parquet', optional: true, emit: enriched_terms
    path 'difference-motif-enrichment.parquet', optional: true, emit: enriched_motifs
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'differences'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    compare-conditions \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--design=', design)} \\
        ${words('--groups=', groups)} \\
        ${words('--genes=', genes)} \\
        ${words('--gene-sets=', gene_sets)} \\
        ${words('--motifs=', motifs)} \\
        ${words('--deviations=', deviations)} \\
        ${words('--matches=', matches)} \\
        --output=${prefix}.parquet \\
        --abundance=abundance.parquet \\
        --pseudobulk=pseudobulk \\
        ${write_gene_differences ? '--gene-differences=gene-differences.parquet' : ''} \\
        ${write_motif_differences ? '--motif-differences=motif-differences.parquet' : ''} \\
        ${write_enriched_terms ? '--enriched-terms=difference-terms.parquet' : ''} \\
        ${write_enriched_motifs ? '--enriched-motifs=difference-motif-enrichment.parquet' : ''} \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'differences'
    """
    touch ${prefix}.parquet
    touch abundance.parquet
    mkdir -p pseudobulk
    ${write_gene_differences ? 'touch gene-differences.parquet' : ''}
    ${write_motif_differences ? 'touch motif-differences.parquet' : ''}
    ${write_enriched_terms ? 'touch difference-terms.parquet' : ''}
    ${write_enriched_motifs ? 'touch difference-motif-enrichment.parquet' : ''}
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
