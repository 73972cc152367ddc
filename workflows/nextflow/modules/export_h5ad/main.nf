include { flags ; namedFlags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_EXPORT_H5AD {
    label 'process_low'
    ext load_mb: { loadMb([embedding, tables, adjusted, counts]) }

    input:
    path embedding, stageAs: 'embedding/*'
    tuple val(names), path(tables, stageAs: 'table?/*', arity: '0..*')
    tuple val(adjusted_samples), path(adjusted, stageAs: 'adjusted?/*', arity: '0..*')
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '0..*')
    val settings

    output:
    path "${prefix}.h5ad", emit: h5ad

    script:
    prefix = task.ext.prefix ?: 'integrated'
    """
    ${stageCall('export-h5ad', settings, task)} \\
        ${flags(input: embedding, adjusted: adjusted)} \\
        ${namedFlags(names, tables)} \\
        --output=${prefix}.h5ad \\
        ${operands(counts)}
    """

    stub:
    prefix = task.ext.prefix ?: 'integrated'
    """
    touch ${prefix}.h5ad
    """
}
