// From the domains to what they mean, and the files to look at, as in src/driver/tasks/interpretation.rs.

include { isOn ; optionalFile ; severalFiles } from '../../functions/options'
include { either ; inSheetOrder ; namedTables ; planWith ; planWithout ; rowsOf ; settingsOf } from '../../functions/plan'
include { SLICEWEAVE_EMBED_UMAP    } from '../../modules/embed_umap'
include { SLICEWEAVE_ENRICH_TERMS  } from '../../modules/enrich_terms'
include { SLICEWEAVE_EXPORT_H5AD   } from '../../modules/export_h5ad'
include { SLICEWEAVE_EXPORT_PEAKS  } from '../../modules/export_peaks'
include { SLICEWEAVE_FIND_MARKERS  } from '../../modules/find_markers'
include { SLICEWEAVE_SCORE_GENES   } from '../../modules/score_genes'
include { SLICEWEAVE_SCORE_MOTIFS  } from '../../modules/score_motifs'
include { SLICEWEAVE_TRACE_LINEAGE } from '../../modules/trace_lineage'
include { SLICEWEAVE_WRITE_REPORT  } from '../../modules/write_report'
include { SLICEWEAVE_FIND_MARKERS as SLICEWEAVE_FIND_GENE_MARKERS } from '../../modules/find_markers'

workflow SLICEWEAVE_INTERPRETATION {
    take:
    ch_plan
    made    // a map of the earlier stages' channels, by the names under which they are emitted
    options

    main:
    SLICEWEAVE_SCORE_GENES(
        made.counts.join(rowsOf(planWith(ch_plan, 'gene_scores'))).map { meta, folder, row ->
            [meta, folder, optionalFile(row.fragments)]
        },
        optionalFile(options.gtf),
        settingsOf(ch_plan, 'score-genes'),
    )
    gene_scores = SLICEWEAVE_SCORE_GENES.out.gene_scores

    ch_fitting = planWithout(ch_plan, 'apply')
    ch_counts = inSheetOrder(made.counts, ch_plan, 'counts')
    ch_genes = either(ch_plan, 'rna', inSheetOrder(made.rna, ch_plan, 'rna'), inSheetOrder(gene_scores, ch_plan, 'gene_scores'))

    SLICEWEAVE_FIND_MARKERS(ch_counts, made.domains, ['markers', 'tested'], settingsOf(planWith(ch_fitting, 'counts'), 'find-markers'))
    markers = SLICEWEAVE_FIND_MARKERS.out.markers
    tested = SLICEWEAVE_FIND_MARKERS.out.tested

    SLICEWEAVE_FIND_GENE_MARKERS(
        ch_genes,
        made.domains,
        ['gene-markers', 'tested-genes'],
        settingsOf(planWith(ch_plan, 'gene_markers'), 'find-markers'),
    )
    gene_markers = SLICEWEAVE_FIND_GENE_MARKERS.out.markers
    tested_genes = SLICEWEAVE_FIND_GENE_MARKERS.out.tested

    SLICEWEAVE_SCORE_MOTIFS(
        ch_counts,
        optionalFile(options.genome),
        optionalFile(options.motifs),
        made.domains,
        markers,
        settingsOf(ch_plan.filter { _plan -> options.genome }, 'score-motifs'),
    )
    motifs = SLICEWEAVE_SCORE_MOTIFS.out.motifs
    deviations = SLICEWEAVE_SCORE_MOTIFS.out.deviations
    motif_enrichment = SLICEWEAVE_SCORE_MOTIFS.out.enrichment

    SLICEWEAVE_ENRICH_TERMS(
        either(ch_plan, 'gene_markers', gene_markers, markers),
        either(ch_plan, 'gene_markers', tested_genes, tested),
        optionalFile(options.gene_sets),
        settingsOf(ch_plan.filter { _plan -> options.gene_sets }, 'enrich-terms'),
    )
    terms = SLICEWEAVE_ENRICH_TERMS.out.terms

    def bim = severalFiles(options.bim)
    SLICEWEAVE_EXPORT_PEAKS(
        markers,
        tested,
        optionalFile(options.chain),
        [bim.collect { path -> path.toString() }, bim],
        settingsOf(planWith(ch_plan, 'peak_sets'), 'export-peaks'),
    )
    peak_sets = SLICEWEAVE_EXPORT_PEAKS.out.peak_sets

    SLICEWEAVE_TRACE_LINEAGE(made.embedding, made.domains, ch_counts, settingsOf(ch_fitting, 'trace-lineage'))
    lineage = SLICEWEAVE_TRACE_LINEAGE.out.lineage
    pseudotime = SLICEWEAVE_TRACE_LINEAGE.out.pseudotime

    SLICEWEAVE_EMBED_UMAP(made.embedding, made.pca.ifEmpty([]), settingsOf(ch_fitting, 'embed-umap'))
    umap = SLICEWEAVE_EMBED_UMAP.out.umap

    def of_spots = made.subMap(['domains', 'labels', 'annotations']) + [umap: umap, pseudotime: pseudotime]
    def findings = made.subMap(['metrics', 'losses', 'choice', 'qc']) + [
        lineage: lineage,
        markers: markers,
        gene_markers: gene_markers,
        motifs: motifs,
        motif_enrichment: motif_enrichment,
        terms: terms,
    ]
    SLICEWEAVE_EXPORT_H5AD(
        made.embedding,
        namedTables(of_spots + [before: made.pca]),
        isOn(options.adjusted) ? inSheetOrder(made.adjusted, ch_plan, 'counts') : [[], []],
        ch_counts,
        settingsOf(ch_plan, 'export-h5ad'),
    )
    h5ad = SLICEWEAVE_EXPORT_H5AD.out.h5ad

    SLICEWEAVE_WRITE_REPORT(made.embedding, namedTables(of_spots + findings), ch_genes, ch_counts, settingsOf(ch_plan, 'write-report'))
    report = SLICEWEAVE_WRITE_REPORT.out.report

    emit:
    gene_scores
    markers
    tested
    gene_markers
    tested_genes
    motifs
    deviations
    motif_enrichment
    terms
    peak_sets
    lineage
    pseudotime
    umap
    h5ad
    report
}
