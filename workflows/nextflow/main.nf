#!/usr/bin/env nextflow

include { fileOptions ; optionalFile ; settingOptions } from './functions/options'
include { helpText ; parameterFaults ; readSchema } from './functions/parameters'
include { protectFromStubs } from './functions/overwriting'
include { SLICEWEAVE       } from './subworkflows/sliceweave'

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
        def options = params.subMap(settingOptions() + fileOptions() + ['bim', 'outdir'])
        if (workflow.stubRun) {
            protectFromStubs(options)
        }
        SLICEWEAVE(channel.value(optionalFile(params.input)), optionalFile(params.settings), options)
    }
}
