include { flags ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_BUILD_GRAPH {
    label 'process_single'
    ext load_mb: { loadMb([spots]) }

    input:
    path spots, stageAs: 'spots/*'
    val settings

    output:
    path "${prefix}.parquet", emit: graph

    script:
    prefix = task.ext.prefix ?: 'graph'
    """
    ${stageCall('build-graph', settings, task)} \\
        ${flags(input: spots)} \\
        --output=${prefix}.parquet
    """

    stub:
    prefix = task.ext.prefix ?: 'graph'
    """
    touch ${prefix}.parquet
    """
}
