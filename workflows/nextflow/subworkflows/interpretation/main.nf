// Written by `make workflows` from src/pipeline/. Edits here are lost.
// From the domains to what they mean. A process whose step the run lacks gets no settings, and so does not run.

include { optionalFile ; severalFiles ; stamped ; unstamped ; isMade ; settingsOf ; rowsOf ; firstMade ; inSheetOrder ; namedTables } from '../../functions/channels'
include { SLICEWEAVE_SCORE_GENES                                  } from '../../modules/score_genes'
include { SLICEWEAVE_FIND_MARKERS                                 } from '../../modules/find_markers'
include { SLICEWEAVE_FIND_MARKERS as SLICEWEAVE_FIND_GENE_MARKERS } from '../../modules/find_markers'
include { SLICEWEAVE_SCORE_MOTIFS                                 } from '../../modules/score_motifs'
include { SLICEWEAVE_ENRICH_TERMS                                 } from '../../modules/enrich_terms'
include { SLICEWEAVE_COMPARE_CONDITIONS                           } from '../../modules/compare_conditions'
include { SLICEWEAVE_EXPORT_PEAKS                                 } from '../../modules/export_peaks'
include { SLICEWEAVE_TRACE_LINEAGE                                } from '../../modules/trace_lineage'
include { SLICEWEAVE_EMBED_UMAP                                   } from '../../modules/embed_umap'
include { SLICEWEAVE_EXPORT_H5AD                                  } from '../../modules/export_h5ad'
include { SLICEWEAVE_WRITE_REPORT                                 } from '../../modules/write_report'

workflow SLICEWEAVE_INTERPRETATION {
    take:
    ch_plan // the folder that `sliceweave plan` wrote
    made    // a map of the earlier phases' channels, by the names under which they are emitted
    options // as for SLICEWEAVE

    main:
    SLICEWEAVE_SCORE_GENES(
        rowsOf(ch_plan, 'score_genes').join(made.counts).map { meta, row, own_counts ->
            stamped(meta, [own_counts, optionalFile(row.fragments)])
        },
        optionalFile(options.gtf),
        settingsOf(ch_plan, 'score_genes', [options.gtf]),
    )
    gene_scores = unstamped(SLICEWEAVE_SCORE_GENES.out.gene_scores)

    SLICEWEAVE_FIND_MARKERS(
        inSheetOrder(ch_plan, [counts: made.counts]),
        made.domains,
        ['markers', 'tested'],
        settingsOf(ch_plan, 'find_markers'),
    )
    markers = SLICEWEAVE_FIND_MARKERS.out.markers
    tested = SLICEWEAVE_FIND_MARKERS.out.tested

    SLICEWEAVE_FIND_GENE_MARKERS(
        inSheetOrder(ch_plan, [rna: made.rna, gene_scores: gene_scores]),
        made.domains,
        ['gene-markers', 'tested-genes'],
        settingsOf(ch_plan, 'find_gene_markers'),
    )
    gene_markers = SLICEWEAVE_FIND_GENE_MARKERS.out.markers
    tested_genes = SLICEWEAVE_FIND_GENE_MARKERS.out.tested

    SLICEWEAVE_SCORE_MOTIFS(
        inSheetOrder(ch_plan, [counts: made.counts]),
        optionalFile(options.genome),
        optionalFile(options.motifs),
        made.domains,
        markers,
        isMade(ch_plan, 'motif_matches'),
        settingsOf(ch_plan, 'score_motifs', [options.genome, options.motifs]),
    )
    motifs = SLICEWEAVE_SCORE_MOTIFS.out.motifs
    deviations = SLICEWEAVE_SCORE_MOTIFS.out.deviations
    motif_enrichment = SLICEWEAVE_SCORE_MOTIFS.out.enrichment
    motif_matches = SLICEWEAVE_SCORE_MOTIFS.out.matches

    SLICEWEAVE_ENRICH_TERMS(
        firstMade(ch_plan, [gene_markers: gene_markers, markers: markers]),
        firstMade(ch_plan, [tested_genes: tested_genes, tested: tested]),
        optionalFile(options.gene_sets),
        settingsOf(ch_plan, 'enrich_terms', [options.gene_sets]),
    )
    terms = SLICEWEAVE_ENRICH_TERMS.out.terms

    SLICEWEAVE_COMPARE_CONDITIONS(
        inSheetOrder(ch_plan, [counts: made.counts]),
        made.design,
        made.domains,
        inSheetOrder(ch_plan, [rna: made.rna, gene_scores: gene_scores]),
        optionalFile(options.gene_sets),
        firstMade(ch_plan, [motifs: motifs]),
        firstMade(ch_plan, [deviations: deviations]),
        firstMade(ch_plan, [motif_matches: motif_matches]),
        isMade(ch_plan, 'gene_differences'),
        isMade(ch_plan, 'motif_differences'),
        isMade(ch_plan, 'difference_terms'),
        isMade(ch_plan, 'difference_motif_enrichment'),
        settingsOf(ch_plan, 'compare_conditions', [options.gene_sets]),
    )
    differences = SLICEWEAVE_COMPARE_CONDITIONS.out.differences
    abundance = SLICEWEAVE_COMPARE_CONDITIONS.out.abundance
    pseudobulk = SLICEWEAVE_COMPARE_CONDITIONS.out.pseudobulk
    gene_differences = SLICEWEAVE_COMPARE_CONDITIONS.out.gene_differences
    motif_differences = SLICEWEAVE_COMPARE_CONDITIONS.out.motif_differences
    difference_terms = SLICEWEAVE_COMPARE_CONDITIONS.out.enriched_terms
    difference_motif_enrichment = SLICEWEAVE_COMPARE_CONDITIONS.out.enriched_motifs

    SLICEWEAVE_EXPORT_PEAKS(
        markers,
        tested,
        optionalFile(options.chain),
        [severalFiles(options.bim).collect { path -> path.toString() }, severalFiles(options.bim)],
        settingsOf(ch_plan, 'export_peaks', [options.chain, severalFiles(options.bim)]),
    )
    peak_sets = SLICEWEAVE_EXPORT_PEAKS.out.peak_sets

    SLICEWEAVE_TRACE_LINEAGE(
        made.embedding,
        made.domains,
        inSheetOrder(ch_plan, [counts: made.counts]),
        settingsOf(ch_plan, 'trace_lineage', [options.embedding]),
    )
    lineage = SLICEWEAVE_TRACE_LINEAGE.out.lineage
    pseudotime = SLICEWEAVE_TRACE_LINEAGE.out.pseudotime

    SLICEWEAVE_EMBED_UMAP(
        made.embedding,
        firstMade(ch_plan, [pca: made.pca]),
        settingsOf(ch_plan, 'embed_umap', [options.embedding, options.pca]),
    )
    umap = SLICEWEAVE_EMBED_UMAP.out.umap

    SLICEWEAVE_EXPORT_H5AD(
        made.embedding,
        namedTables(
            domains: made.domains,
            labels: made.labels,
            annotations: made.annotations,
            umap: umap,
            pseudotime: pseudotime,
            design: made.design,
            obs: made.obs,
            before: made.pca,
        ),
        inSheetOrder(ch_plan, [adjusted: made.adjusted]),
        inSheetOrder(ch_plan, [counts: made.counts]),
        settingsOf(ch_plan, 'export_h5ad', [options.embedding, options.pca]),
    )
    h5ad = SLICEWEAVE_EXPORT_H5AD.out.h5ad

    SLICEWEAVE_WRITE_REPORT(
        made.embedding,
        namedTables(
            domains: made.domains,
            labels: made.labels,
            annotations: made.annotations,
            umap: umap,
            pseudotime: pseudotime,
            lineage: lineage,
            metrics: made.metrics,
            losses: made.losses,
            choice: made.choice,
            qc: made.qc,
            references: made.references,
            design: made.design,
            obs: made.obs,
            differences: differences,
            gene_differences: gene_differences,
            motif_differences: motif_differences,
            abundance: abundance,
            markers: markers,
            gene_markers: gene_markers,
            motifs: motifs,
            motif_enrichment: motif_enrichment,
            terms: terms,
        ),
        inSheetOrder(ch_plan, [rna: made.rna, gene_scores: gene_scores]),
        inSheetOrder(ch_plan, [counts: made.counts]),
        settingsOf(ch_plan, 'write_report', [options.embedding]),
    )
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
    motif_matches
    terms
    differences
    abundance
    pseudobulk
    gene_differences
    motif_differences
    difference_terms
    difference_motif_enrichment
    peak_sets
    lineage
    pseudotime
    umap
    h5ad
    report
}
