include { flags ; operands ; stageCall } from '../../functions/command'
include { loadMb } from '../../functions/resources'

process SLICEWEAVE_FIND_MARKERS {
    label 'process_medium'
    ext load_mb: { loadMb([folders, groups]) }

    input:
    tuple val(samples), path(folders, stageAs: 'slice?/*', arity: '1..*')
    path groups, stageAs: 'groups/*'
    tuple val(markers_name), val(tested_name)
    val settings

    output:
    path "${prefix}.parquet", emit: markers
    path "${tested_name}.parquet", emit: tested

    script:
    prefix = task.ext.prefix ?: markers_name
    """
    ${stageCall('find-markers', settings, task)} \\
        ${flags(groups: groups)} \\
        --output=${prefix}.parquet \\
        --tested=${tested_name}.parquet \\
        ${operands(folders)}
    """

    stub:
    prefix = task.ext.prefix ?: markers_name
    """
    touch ${prefix}.parquet ${tested_name}.parquet
    """
}
