// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_CHECK_REFERENCES {
    label 'process_low'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (700 + 1.9 * megabytes([counts, rna]) + 0.4 * megabytes([blacklist, gtf, genome, motifs, gene_sets, chain, bim])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    tuple val(rna_names), path(rna, stageAs: 'rna?/*', arity: '0..*')
    path blacklist, stageAs: 'blacklist/*'
    path gtf, stageAs: 'gtf/*'
    path genome, stageAs: 'genome/*'
    path motifs, stageAs: 'motifs/*'
    path gene_sets, stageAs: 'gene_sets/*'
    path chain, stageAs: 'chain/*'
    tuple val(bim_names), path(bim, stageAs: 'bim?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.parquet", emit: references
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'references'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    check-references \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--rna=', rna)} \\
        ${words('--blacklist=', blacklist)} \\
        ${words('--gtf=', gtf)} \\
        ${words('--genome=', genome)} \\
        ${words('--motifs=', motifs)} \\
        ${words('--gene-sets=', gene_sets)} \\
        ${words('--chain=', chain)} \\
        ${words('--bim=', bim)} \\
        --output=${prefix}.parquet \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'references'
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
