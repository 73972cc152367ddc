// The graph of stages, as in src/driver/tasks.rs.

include { fileOptions ; severalFiles } from '../../functions/options'
include { protectInputs } from '../../functions/overwriting'
include { readSheet } from '../../functions/plan'
include { SLICEWEAVE_PLAN           } from '../../modules/plan'
include { SLICEWEAVE_INTEGRATION    } from '../integration'
include { SLICEWEAVE_INTERPRETATION } from '../interpretation'
include { SLICEWEAVE_REDUCTION      } from '../reduction'

workflow SLICEWEAVE {
    take:
    ch_sheet      // a channel of one samples.csv
    settings_file // a settings file, or []
    options       // a map of the flags of `sliceweave run` or `apply`, such as [domains: 7, pca: 'mine.parquet']

    main:
    def bim = severalFiles(options.bim)
    ch_located = ch_sheet.map { sheet ->
        protectInputs([sheet, settings_file] + fileOptions().collect { name -> options[name] } + bim, options)
        // A container sees the sheet's folder only under its real name.
        [sheet.parent.toRealPath().resolve(sheet.name).toString(), sheet]
    }
    def plan_flags = options.findAll { name, _value -> name != 'outdir' }.collectEntries { name, value -> [name, value?.toString()] }
    SLICEWEAVE_PLAN(ch_located, settings_file, plan_flags + [bim: bim.collect { path -> path.toString() }])
    versions = SLICEWEAVE_PLAN.out.versions
    // Every stage waits for this, so none publishes before the check.
    plan = SLICEWEAVE_PLAN.out.files.collect().map { written ->
        def folder = written.first().parent
        protectInputs(readSheet(folder).collectMany { row -> [row.matrix, row.fragments, row.peaks, row.positions, row.labels, row.rna] }, options)
        folder
    }

    SLICEWEAVE_REDUCTION(plan, options)
    slices = SLICEWEAVE_REDUCTION.out.slices
    rna = SLICEWEAVE_REDUCTION.out.rna
    peaks = SLICEWEAVE_REDUCTION.out.peaks
    counts = SLICEWEAVE_REDUCTION.out.counts
    pca = SLICEWEAVE_REDUCTION.out.pca
    dropped = SLICEWEAVE_REDUCTION.out.dropped
    qc = SLICEWEAVE_REDUCTION.out.qc
    projection = SLICEWEAVE_REDUCTION.out.projection
    def reduced = [rna: rna, counts: counts, pca: pca, qc: qc, projection: projection]

    SLICEWEAVE_INTEGRATION(plan, reduced, options)
    labels = SLICEWEAVE_INTEGRATION.out.labels
    graph = SLICEWEAVE_INTEGRATION.out.graph
    embedding = SLICEWEAVE_INTEGRATION.out.embedding
    losses = SLICEWEAVE_INTEGRATION.out.losses
    weights = SLICEWEAVE_INTEGRATION.out.weights
    adjusted = SLICEWEAVE_INTEGRATION.out.adjusted
    domains = SLICEWEAVE_INTEGRATION.out.domains
    levels = SLICEWEAVE_INTEGRATION.out.levels
    choice = SLICEWEAVE_INTEGRATION.out.choice
    annotations = SLICEWEAVE_INTEGRATION.out.annotations
    model = SLICEWEAVE_INTEGRATION.out.model
    metrics = SLICEWEAVE_INTEGRATION.out.metrics
    def integrated = [
        labels: labels,
        embedding: embedding,
        losses: losses,
        adjusted: adjusted,
        domains: domains,
        choice: choice,
        annotations: annotations,
        metrics: metrics,
    ]

    SLICEWEAVE_INTERPRETATION(plan, reduced + integrated, options)
    gene_scores = SLICEWEAVE_INTERPRETATION.out.gene_scores
    markers = SLICEWEAVE_INTERPRETATION.out.markers
    tested = SLICEWEAVE_INTERPRETATION.out.tested
    gene_markers = SLICEWEAVE_INTERPRETATION.out.gene_markers
    tested_genes = SLICEWEAVE_INTERPRETATION.out.tested_genes
    motifs = SLICEWEAVE_INTERPRETATION.out.motifs
    deviations = SLICEWEAVE_INTERPRETATION.out.deviations
    motif_enrichment = SLICEWEAVE_INTERPRETATION.out.motif_enrichment
    terms = SLICEWEAVE_INTERPRETATION.out.terms
    peak_sets = SLICEWEAVE_INTERPRETATION.out.peak_sets
    lineage = SLICEWEAVE_INTERPRETATION.out.lineage
    pseudotime = SLICEWEAVE_INTERPRETATION.out.pseudotime
    umap = SLICEWEAVE_INTERPRETATION.out.umap
    h5ad = SLICEWEAVE_INTERPRETATION.out.h5ad
    report = SLICEWEAVE_INTERPRETATION.out.report

    emit:
    plan
    versions
    slices
    rna
    peaks
    counts
    pca
    dropped
    qc
    projection
    labels
    graph
    embedding
    losses
    weights
    adjusted
    domains
    levels
    choice
    annotations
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
    terms
    peak_sets
    lineage
    pseudotime
    umap
    h5ad
    report
}
