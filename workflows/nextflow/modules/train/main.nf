include { escapeName ; flags ; operands ; quote ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_TRAIN {
    label 'process_high'
    label 'process_gpu'
    ext load_mb: { loadMb([pca, graph, counts]) }
    // By content, so that earlier stages that ran again and gave the same bytes cost no training.
    cache 'deep'

    input:
    path pca, stageAs: 'pca/*'
    path graph, stageAs: 'graph/*'
    tuple val(samples), path(counts, stageAs: 'slice?/*', arity: '0..*')
    val adjusted
    val for_model
    val settings

    output:
    path "${prefix}.parquet", emit: embedding
    path 'losses.parquet', emit: losses
    path 'weights.safetensors', emit: weights, optional: true
    path 'adjusted/*.values', type: 'dir', arity: '0..*', emit: adjusted

    script:
    prefix = task.ext.prefix ?: 'embedding'
    def escapes = samples.collect { sample -> "mv ${quote('unescaped/' + sample + '.values')} adjusted/${escapeName(sample)}.values" }
    """
    ${stageCall('train', settings, task)} \\
        ${flags(input: pca, graph: graph, adjusted: adjusted ? 'unescaped' : null, weights: for_model ? 'weights.safetensors' : null)} \\
        --output=${prefix}.parquet \\
        --losses=losses.parquet \\
        ${operands(counts)}
    ${adjusted ? 'mkdir adjusted && ' + escapes.join(' && ') : ''}
    """

    stub:
    prefix = task.ext.prefix ?: 'embedding'
    def folders = samples.collect { sample -> "adjusted/${escapeName(sample)}.values" }
    """
    touch ${prefix}.parquet losses.parquet ${for_model ? 'weights.safetensors' : ''}
    ${adjusted ? 'mkdir -p ' + folders.join(' ') : ''}
    """
}
