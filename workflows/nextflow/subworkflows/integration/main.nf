// From the components to the domains and their scores, as in src/driver/tasks/integration.rs.

include { escapeName } from '../../functions/command'
include { isOn ; optionalFile } from '../../functions/options'
include { either ; hasStep ; inSheetOrder ; planWith ; readSheet ; rowsOf ; settingsOf } from '../../functions/plan'
include { SLICEWEAVE_ANNOTATE      } from '../../modules/annotate'
include { SLICEWEAVE_APPLY_MODEL   } from '../../modules/apply_model'
include { SLICEWEAVE_BUILD_GRAPH   } from '../../modules/build_graph'
include { SLICEWEAVE_EVALUATE      } from '../../modules/evaluate'
include { SLICEWEAVE_EXPORT_MODEL  } from '../../modules/export_model'
include { SLICEWEAVE_FIND_DOMAINS  } from '../../modules/find_domains'
include { SLICEWEAVE_IMPORT_LABELS } from '../../modules/import_labels'
include { SLICEWEAVE_TRAIN         } from '../../modules/train'

workflow SLICEWEAVE_INTEGRATION {
    take:
    ch_plan
    made    // a map of the earlier stages' channels, by the names under which they are emitted
    options

    main:
    ch_spots = options.embedding ? channel.value(optionalFile(options.embedding)) : made.pca
    ch_labelled = ch_plan.map { plan -> readSheet(plan).findAll { row -> row.labels } }
    SLICEWEAVE_IMPORT_LABELS(
        ch_spots,
        ch_labelled.map { rows -> [rows.collect { row -> row.sample }, rows.collect { row -> optionalFile(row.labels) }] },
        ch_labelled.map { rows -> rows.findAll { row -> row.subset }.collectEntries { row -> [row.sample, row.subset] } },
        settingsOf(ch_plan, 'import-labels'),
    )
    labels = SLICEWEAVE_IMPORT_LABELS.out.labels

    if (options.graph) {
        graph = channel.value(optionalFile(options.graph))
    }
    else {
        SLICEWEAVE_BUILD_GRAPH(ch_spots, settingsOf(ch_plan, 'build-graph'))
        graph = SLICEWEAVE_BUILD_GRAPH.out.graph
    }

    losses = channel.empty()
    weights = channel.empty()
    adjusted = channel.empty()
    if (options.model) {
        SLICEWEAVE_APPLY_MODEL(optionalFile(options.model), ch_spots, graph, settingsOf(ch_plan, 'apply-model'))
        embedding = SLICEWEAVE_APPLY_MODEL.out.embedding
    }
    else if (options.embedding) {
        embedding = ch_spots
    }
    else {
        SLICEWEAVE_TRAIN(
            either(ch_plan, 'train_on_counts', channel.value([]), made.pca),
            graph,
            inSheetOrder(made.counts, ch_plan, isOn(options.adjusted) ? 'counts' : 'train_on_counts'),
            isOn(options.adjusted),
            ch_plan.map { plan -> hasStep(plan, 'export_model') },
            settingsOf(ch_plan, 'train'),
        )
        embedding = SLICEWEAVE_TRAIN.out.embedding
        losses = SLICEWEAVE_TRAIN.out.losses
        weights = SLICEWEAVE_TRAIN.out.weights
        adjusted = rowsOf(ch_plan)
            .map { meta, _row -> [escapeName(meta.id) + '.values', meta] }
            .join(SLICEWEAVE_TRAIN.out.adjusted.flatMap { folders -> folders.collect { folder -> [folder.name, folder] } })
            .map { _name, meta, folder -> [meta, folder] }
    }

    if (options.model) {
        domains = SLICEWEAVE_APPLY_MODEL.out.domains
        levels = channel.empty()
        choice = channel.empty()
        annotations = SLICEWEAVE_APPLY_MODEL.out.annotations
    }
    else {
        SLICEWEAVE_FIND_DOMAINS(embedding, labels, graph, settingsOf(ch_plan, 'find-domains'))
        domains = SLICEWEAVE_FIND_DOMAINS.out.domains
        levels = SLICEWEAVE_FIND_DOMAINS.out.levels
        choice = SLICEWEAVE_FIND_DOMAINS.out.choice
        SLICEWEAVE_ANNOTATE(embedding, labels, settingsOf(ch_plan, 'annotate'))
        annotations = SLICEWEAVE_ANNOTATE.out.annotations
    }

    SLICEWEAVE_EXPORT_MODEL(
        embedding,
        labels,
        domains,
        made.projection,
        weights,
        settingsOf(planWith(ch_plan, 'export_model'), 'export-model'),
    )
    model = SLICEWEAVE_EXPORT_MODEL.out.model

    SLICEWEAVE_EVALUATE(embedding, labels, domains, graph, made.pca.ifEmpty([]), settingsOf(ch_plan, 'evaluate'))
    metrics = SLICEWEAVE_EVALUATE.out.metrics

    emit:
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
}
