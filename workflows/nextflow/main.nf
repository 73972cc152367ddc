#!/usr/bin/env nextflow

include { helpText ; parameterFaults ; readSchema } from './functions/parameters'
include { protectFromStubs } from './functions/overwriting'
include { optionalFile     } from './functions/plan'
include { SLICEWEAVE       } from './subworkflows/sliceweave'

workflow {
    def schema = readSchema(projectDir.resolve('nextflow_schema.json'))
    def faults = parameterFaults(schema, params, workflow)
    if (params.help) {
        println(helpText(schema))
    }
    else if (faults) {
        error(faults.join('\n'))
    }
    else {
        def options = params.subMap(
            ['preset', 'method', 'domains', 'seed', 'label_column', 'device', 'adjusted', 'peaks', 'pca', 'graph', 'embedding', 'outdir']
        )
        if (workflow.stubRun) {
            protectFromStubs(options)
        }
        SLICEWEAVE(channel.value(optionalFile(params.input)), optionalFile(params.settings), options)
    }
}
