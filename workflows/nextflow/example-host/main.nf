// A small ATAC pipeline that hands its fragments and peaks to sliceweave, and uses the domains and the report.
// `--slices` is a CSV of sample, fragments, peaks, positions and labels, such as the demo's.

include { SLICEWEAVE             } from '../subworkflows/sliceweave'
include { SLICEWEAVE_WRITE_SHEET } from '../subworkflows/write_sheet'

process FILTER_CONTIGS {
    input:
    tuple val(meta), path('raw_fragments'), path('raw_peaks')

    output:
    tuple val(meta), path('fragments.tsv'), path('peaks.bed')

    script:
    """
    gzip -cdf < raw_fragments | awk '\$1 != "chrM"' > fragments.tsv
    gzip -cdf < raw_peaks | awk '\$1 != "chrM"' > peaks.bed
    """
}

process ARCHIVE {
    publishDir params.outdir, mode: 'copy'

    input:
    path tables

    output:
    path 'tables.tar'

    script:
    """
    tar -chf tables.tar ${tables}
    """
}

workflow {
    def sheet = file(params.slices)
    ch_rows = channel.fromList(sheet.splitCsv(header: true).withIndex())
        .map { row, order -> [[id: row.sample, order: order], row] }

    FILTER_CONTIGS(ch_rows.map { meta, row -> [meta, sheet.resolveSibling(row.fragments), sheet.resolveSibling(row.peaks)] })

    ch_slices = FILTER_CONTIGS.out.join(ch_rows).map { meta, fragments, peaks, row ->
        def labels = row.labels ? sheet.resolveSibling(row.labels) : null
        [meta, [fragments: fragments, peaks: peaks, positions: sheet.resolveSibling(row.positions), labels: labels]]
    }
    SLICEWEAVE(SLICEWEAVE_WRITE_SHEET(ch_slices), params.settings ? file(params.settings) : [], [domains: 4])

    ARCHIVE(SLICEWEAVE.out.domains.mix(SLICEWEAVE.out.embedding, SLICEWEAVE.out.report).collect())
}
