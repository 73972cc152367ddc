#!/usr/bin/env nextflow

include { optionalFile } from './functions/channels'
include { helpText ; parameterFaults ; parameterNames ; readSchema } from './functions/parameters'
include { SLICEWEAVE   } from './subworkflows/sliceweave'

workflow {
    def schema = readSchema(projectDir.resolve('nextflow_schema.json'))
    def faults = parameterFaults(schema, params, args, workflow)
    if (params.help) {
        println(helpText(schema))
    }
    else if (faults) {
        error(faults.join('\n'))
    }
    else {
        def options = params.subMap(parameterNames(schema) - ['input', 'settings', 'help', 'container', 'conda_env'])
        SLICEWEAVE(channel.value(optionalFile(params.input)), optionalFile(params.settings), options)
    }
}
