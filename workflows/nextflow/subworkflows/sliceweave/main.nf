// Written by `make workflows` from src/pipeline/. Edits here are lost.
// All stages, from a sheet to the report. A channel stays empty if the run lacks its stage.

include { optionalFile ; severalFiles } from '../../functions/channels'
include { SLICEWEAVE_PREPARATION    } from '../preparation'
include { SLICEWEAVE_REDUCTION      } from '../reduction'
include { SLICEWEAVE_INTEGRATION    } from '../integration'
include { SLICEWEAVE_INTERPRETATION } from '../interpretation'

workflow SLICEWEAVE {
    take:
    ch_sheet      // a channel of one samples.csv
    settings_file // a settings file, or []
    options       // a map of the flags of `sliceweave run` or `apply`, such as [domains: 7, pca: 'mine.parquet']

    main:
    def given = [
        model: optionalFile(options.model),
        blacklist: optionalFile(options.blacklist),
        gtf: optionalFile(options.gtf),
        genome: optionalFile(options.genome),
        motifs: optionalFile(options.motifs),
        gene_sets: optionalFile(options.gene_sets),
        chain: optionalFile(options.chain),
        bim: severalFiles(options.bim),
        peaks: optionalFile(options.peaks),
        pca: optionalFile(options.pca),
        graph: optionalFile(options.graph),
        embedding: optionalFile(options.embedding),
    ]
    SLICEWEAVE_PREPARATION(ch_sheet, settings_file, options + given)
    plan = SLICEWEAVE_PREPARATION.out.plan
    versions = SLICEWEAVE_PREPARATION.out.versions

    SLICEWEAVE_REDUCTION(plan, options)
    design = SLICEWEAVE_REDUCTION.out.design
    slices = SLICEWEAVE_REDUCTION.out.slices
    rna = SLICEWEAVE_REDUCTION.out.rna
    peaks = SLICEWEAVE_REDUCTION.out.peaks
    counts = SLICEWEAVE_REDUCTION.out.counts
    references = SLICEWEAVE_REDUCTION.out.references
    pca = SLICEWEAVE_REDUCTION.out.pca
    dropped = SLICEWEAVE_REDUCTION.out.dropped
    qc = SLICEWEAVE_REDUCTION.out.qc
    projection = SLICEWEAVE_REDUCTION.out.projection

    SLICEWEAVE_INTEGRATION(
        plan,
        [
            counts: counts,
            references: references,
            pca: pca,
            projection: projection,
        ],
        options,
    )
    labels = SLICEWEAVE_INTEGRATION.out.labels
    obs = SLICEWEAVE_INTEGRATION.out.obs
    graph = SLICEWEAVE_INTEGRATION.out.graph
    embedding = SLICEWEAVE_INTEGRATION.out.embedding
    losses = SLICEWEAVE_INTEGRATION.out.losses
    adjusted = SLICEWEAVE_INTEGRATION.out.adjusted
    weights = SLICEWEAVE_INTEGRATION.out.weights
    domains = SLICEWEAVE_INTEGRATION.out.domains
    annotations = SLICEWEAVE_INTEGRATION.out.annotations
    levels = SLICEWEAVE_INTEGRATION.out.levels
    choice = SLICEWEAVE_INTEGRATION.out.choice
    model = SLICEWEAVE_INTEGRATION.out.model
    metrics = SLICEWEAVE_INTEGRATION.out.metrics

    SLICEWEAVE_INTERPRETATION(
        plan,
        [
            design: design,
            rna: rna,
            counts: counts,
            references: references,
            pca: pca,
            qc: qc,
            labels: labels,
            obs: obs,
            embedding: embedding,
            losses: losses,
            adjusted: adjusted,
            domains: domains,
            annotations: annotations,
            choice: choice,
            metrics: metrics,
        ],
        options,
    )
    gene_scores = SLICEWEAVE_INTERPRETATION.out.gene_scores
    markers = SLICEWEAVE_INTERPRETATION.out.markers
    tested = SLICEWEAVE_INTERPRETATION.out.tested
    gene_markers = SLICEWEAVE_INTERPRETATION.out.gene_markers
    tested_genes = SLICEWEAVE_INTERPRETATION.out.tested_genes
    motifs = SLICEWEAVE_INTERPRETATION.out.motifs
    deviations = SLICEWEAVE_INTERPRETATION.out.deviations
    motif_enrichment = SLICEWEAVE_INTERPRETATION.out.motif_enrichment
    motif_matches = SLICEWEAVE_INTERPRETATION.out.motif_matches
    terms = SLICEWEAVE_INTERPRETATION.out.terms
    differences = SLICEWEAVE_INTERPRETATION.out.differences
    abundance = SLICEWEAVE_INTERPRETATION.out.abundance
    pseudobulk = SLICEWEAVE_INTERPRETATION.out.pseudobulk
    gene_differences = SLICEWEAVE_INTERPRETATION.out.gene_differences
    motif_differences = SLICEWEAVE_INTERPRETATION.out.motif_differences
    difference_terms = SLICEWEAVE_INTERPRETATION.out.difference_terms
    difference_motif_enrichment = SLICEWEAVE_INTERPRETATION.out.difference_motif_enrichment
    peak_sets = SLICEWEAVE_INTERPRETATION.out.peak_sets
    lineage = SLICEWEAVE_INTERPRETATION.out.lineage
    pseudotime = SLICEWEAVE_INTERPRETATION.out.pseudotime
    umap = SLICEWEAVE_INTERPRETATION.out.umap
    h5ad = SLICEWEAVE_INTERPRETATION.out.h5ad
    report = SLICEWEAVE_INTERPRETATION.out.report

    emit:
    plan
    versions
    design
    slices
    rna
    peaks
    counts
    references
    pca
    dropped
    qc
    projection
    labels
    obs
    graph
    embedding
    losses
    adjusted
    weights
    domains
    annotations
    levels
    choice
    model
    metrics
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
