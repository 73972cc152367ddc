include { flags ; namedFlags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_WRITE_REPORT {
    label 'process_low'
    ext load_mb: { loadMb([embedding, tables, genes, counts]) }

    input:
    path embedding, stageAs: 'embedding/*'
    tuple val(names), path(tables, stageAs: 'table?/*', arity: '0..*')
    tuple val(gene_samples), path(genes, stageAs: 'genes?/*', arity: '0..*')
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.html", emit: report

    script:
    prefix = task.ext.prefix ?: 'report'
    """
    ${stageCall('write-report', settings, task)} \\
        ${flags(input: embedding, genes: genes)} \\
        ${namedFlags(names, tables)} \\
        --output=${prefix}.html \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'report'
    """
    touch ${prefix}.html
    """
}
