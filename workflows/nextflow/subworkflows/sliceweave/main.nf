// The graph of stages, as in src/driver/tasks.rs.

include { protectInputs } from '../../functions/overwriting'
include { isOn ; optionalFile ; readSheet } from '../../functions/plan'
include { SLICEWEAVE_ANNOTATE       } from '../../modules/annotate'
include { SLICEWEAVE_BUILD_GRAPH    } from '../../modules/build_graph'
include { SLICEWEAVE_EVALUATE       } from '../../modules/evaluate'
include { SLICEWEAVE_FIND_DOMAINS   } from '../../modules/find_domains'
include { SLICEWEAVE_FRAGMENT_COUNT } from '../../modules/fragment_count'
include { SLICEWEAVE_IMPORT_LABELS  } from '../../modules/import_labels'
include { SLICEWEAVE_IMPORT_SLICE   } from '../../modules/import_slice'
include { SLICEWEAVE_KEEP_SLICE     } from '../../modules/keep_slice'
include { SLICEWEAVE_MERGE_PEAKS    } from '../../modules/merge_peaks'
include { SLICEWEAVE_PLAN           } from '../../modules/plan'
include { SLICEWEAVE_TFIDF_PCA      } from '../../modules/tfidf_pca'
include { SLICEWEAVE_TRAIN          } from '../../modules/train'

workflow SLICEWEAVE {
    take:
    ch_sheet      // a channel of one samples.csv
    settings_file // a settings file, or []
    options       // a map of the flags of `sliceweave run`, such as [domains: 7, pca: 'mine.parquet']

    main:
    ch_located = ch_sheet.map { sheet ->
        protectInputs([sheet, settings_file, options.peaks, options.pca, options.graph, options.embedding], options)
        // A container sees the sheet's folder only under its real name.
        [sheet.parent.toRealPath().resolve(sheet.name).toString(), sheet]
    }
    def plan_flags = options.findAll { name, _value -> name != 'outdir' }
    SLICEWEAVE_PLAN(ch_located, settings_file, plan_flags.collectEntries { name, value -> [name, value?.toString()] })
    versions = SLICEWEAVE_PLAN.out.versions
    // Every stage waits for this, so none publishes before the check.
    plan = SLICEWEAVE_PLAN.out.files.collect().map { written ->
        def folder = written.first().parent
        protectInputs(readSheet(folder).collectMany { row -> [row.matrix, row.fragments, row.peaks, row.positions, row.labels] }, options)
        folder
    }
    ch_rows = plan.map { folder -> readSheet(folder) }
    ch_each_row = ch_rows.flatMap()

    slices = channel.empty()
    peaks = channel.empty()
    counts = channel.empty()
    dropped = channel.empty()
    losses = channel.empty()
    adjusted = channel.empty()
    ch_all_counts = channel.value([[], []])

    if (options.pca || options.embedding) {
        pca = options.pca ? channel.value(optionalFile(options.pca)) : channel.empty()
    }
    else {
        SLICEWEAVE_IMPORT_SLICE(
            ch_each_row.map { row -> [[id: row.sample], optionalFile(row.matrix), optionalFile(row.positions)] },
            settingsOf(plan, 'import-slice'),
        )
        SLICEWEAVE_KEEP_SLICE(SLICEWEAVE_IMPORT_SLICE.out.slice.map { meta, slice -> [meta, slice.listFiles() as List] })
        slices = SLICEWEAVE_KEEP_SLICE.out.slice
        ch_imported = slices.join(ch_each_row.map { row -> [[id: row.sample], row] })

        if (options.peaks) {
            peaks = channel.value(optionalFile(options.peaks))
        }
        else {
            ch_sources = ch_imported.map { meta, slice, row -> [meta, row.peaks ? optionalFile(row.peaks) : slice] }
            SLICEWEAVE_MERGE_PEAKS(inSheetOrder(ch_sources, ch_rows), settingsOf(plan, 'merge-peaks'))
            peaks = SLICEWEAVE_MERGE_PEAKS.out.peaks
        }

        SLICEWEAVE_FRAGMENT_COUNT(
            ch_imported.map { meta, slice, row -> [meta, slice, optionalFile(row.fragments)] },
            peaks,
            settingsOf(plan, 'fragment-count'),
        )
        counts = SLICEWEAVE_FRAGMENT_COUNT.out.counts
        ch_all_counts = inSheetOrder(counts, ch_rows)
        SLICEWEAVE_TFIDF_PCA(ch_all_counts, settingsOf(plan, 'tfidf-pca'))
        pca = SLICEWEAVE_TFIDF_PCA.out.pca
        dropped = SLICEWEAVE_TFIDF_PCA.out.dropped
    }

    ch_spots = options.embedding ? channel.value(optionalFile(options.embedding)) : pca
    ch_label_files = ch_rows.map { rows ->
        def labelled = rows.findAll { row -> row.labels }
        [labelled.collect { row -> row.sample }, labelled.collect { row -> optionalFile(row.labels) }]
    }
    SLICEWEAVE_IMPORT_LABELS(ch_spots, ch_label_files, settingsOf(plan, 'import-labels'))
    labels = SLICEWEAVE_IMPORT_LABELS.out.labels

    if (options.graph) {
        graph = channel.value(optionalFile(options.graph))
    }
    else {
        SLICEWEAVE_BUILD_GRAPH(ch_spots, settingsOf(plan, 'build-graph'))
        graph = SLICEWEAVE_BUILD_GRAPH.out.graph
    }

    if (options.embedding) {
        embedding = ch_spots
    }
    else {
        ch_on_counts = settingsOf(plan, 'train').map { text -> text.contains('method: spatialign') }
        SLICEWEAVE_TRAIN(
            pca.combine(ch_on_counts).map { table, on_counts -> on_counts ? [] : table },
            graph,
            ch_all_counts.combine(ch_on_counts).map { names, folders, on_counts -> on_counts ? [names, folders] : [[], []] },
            isOn(options.adjusted),
            settingsOf(plan, 'train'),
        )
        adjusted = SLICEWEAVE_TRAIN.out.adjusted
        embedding = SLICEWEAVE_TRAIN.out.embedding
        losses = SLICEWEAVE_TRAIN.out.losses
    }

    SLICEWEAVE_FIND_DOMAINS(embedding, labels, graph, settingsOf(plan, 'find-domains'))
    domains = SLICEWEAVE_FIND_DOMAINS.out.domains
    SLICEWEAVE_ANNOTATE(embedding, labels, settingsOf(plan, 'annotate'))
    annotations = SLICEWEAVE_ANNOTATE.out.annotations
    ch_before = options.embedding && !options.pca ? channel.value([]) : pca
    SLICEWEAVE_EVALUATE(embedding, labels, domains, graph, ch_before, settingsOf(plan, 'evaluate'))
    metrics = SLICEWEAVE_EVALUATE.out.metrics

    emit:
    plan
    slices
    peaks
    counts
    pca
    dropped
    labels
    graph
    embedding
    losses
    adjusted
    domains
    annotations
    metrics
    versions
}

def settingsOf(ch_plan, String stage) {
    return ch_plan.map { plan -> plan.resolve("${stage}.yaml").text }
}

// Gathers [meta, file] into [names, files]. If a slice failed, nothing goes on without it.
def inSheetOrder(ch_files, ch_rows) {
    return ch_files
        .toList()
        .map { pairs -> [pairs.collectEntries { meta, found -> [meta.id, found] }] }
        .combine(ch_rows.map { rows -> [rows.collect { row -> row.sample }] })
        .filter { by_name, names -> by_name.size() == names.size() }
        .collect(flat: false)
        .map { gathered ->
            def (by_name, names) = gathered.first()
            [names, names.collect { name -> by_name[name] }]
        }
}
