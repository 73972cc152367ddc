// Written by `make workflows` from src/pipeline/. Edits here are lost.
process SLICEWEAVE_EXPORT_PEAKS {
    label 'process_medium'
    // The stage's own estimate of its memory, with a margin.
    ext load_mb: { (350 + 6.9 * megabytes([markers, tested]) + 12 * megabytes([chain, bim])).toInteger() }

    conda "${moduleDir}/environment.yml"
    container 'sliceweave:0.2.0'

    input:
    path markers, stageAs: 'markers/*'
    path tested, stageAs: 'tested/*'
    path chain, stageAs: 'chain/*'
    tuple val(bim_names), path(bim, stageAs: 'bim?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}", emit: peak_sets
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${task.process}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: 'peak-sets'
    """
    set -o pipefail
    printf '%s\\n' ${words('', settings.readLines())} > settings.yaml

    export-peaks \\
        --config settings.yaml \\
        --threads ${task.cpus} \\
        ${args} \\
        ${words('--markers=', markers)} \\
        ${words('--tested=', tested)} \\
        ${words('--chain=', chain)} \\
        ${words('--bim=', bim)} \\
        --outdir=${prefix} \\
        2>&1 | tee stage.log >&2
    """

    stub:
    prefix = task.ext.prefix ?: 'peak-sets'
    """
    mkdir -p ${prefix}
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
