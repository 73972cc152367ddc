// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_TRAIN {
    label 'process_high'
    label 'process_gpu'
    // By content, so that earlier stages that ran again and gave the same bytes cost no training.
    cache 'deep'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (1600 + 31.9 * megabytes([pca, graph]) + 58.9 * megabytes([counts])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    path pca, stageAs: 'pca/*'
    path graph, stageAs: 'graph/*'
    tuple val(counts_names), path(counts, stageAs: 'counts?/*', arity: '0..*')
    path design, stageAs: 'design/*'
    val write_adjusted
    val write_weights
    val settings

    output:
    path "${prefix}.parquet", emit: embedding
    path 'losses.parquet', emit: losses
    path 'adjusted/*.values', type: 'dir', arity: '0..*', emit: adjusted
    path 'weights.safetensors', optional: true, emit: weights
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'embedding'
    def renames = counts_names.collect { sample -> "mkdir -p adjusted && mv ${words('unescaped/', sample + '.values')} adjusted/${escaped(sample)}.values" }
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    train \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--input=', pca)} \\
        ${words('--graph=', graph)} \\
        ${words('--design=', design)} \\
        --output=${prefix}.parquet \\
        --losses=losses.parquet \\
        ${write_adjusted ? '--adjusted=unescaped' : ''} \\
        ${write_weights ? '--weights=weights.safetensors' : ''} \\
        -- ${words('', counts)} \\
        2>&1 | tee stage.log >&2
    ${write_adjusted ? renames.join('; ') : ''}
    """

    stub:
    prefix = task.ext.prefix ?: 'embedding'
    """
    touch ${prefix}.parquet
    touch losses.parquet
    ${write_adjusted ? "mkdir -p ${counts_names.collect { sample -> 'adjusted/' + escaped(sample) + '.values' }.join(' ')}" : ''}
    ${write_weights ? 'touch weights.safetensors' : ''}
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
