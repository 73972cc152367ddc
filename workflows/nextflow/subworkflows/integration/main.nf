// Written by `make workflows` from src/pipeline/. Edits here are lost.
// From the components to the domains. A process whose step the run lacks gets no settings, and so does not run.

include { optionalFile ; isMade ; planFile ; settingsOf ; textsOf ; cellsOf ; firstMade ; onceMade ; inSheetOrder ; bySlice } from '../../functions/channels'
include { SLICEWEAVE_IMPORT_LABELS } from '../../modules/import_labels'
include { SLICEWEAVE_IMPORT_OBS    } from '../../modules/import_obs'
include { SLICEWEAVE_BUILD_GRAPH   } from '../../modules/build_graph'
include { SLICEWEAVE_TRAIN         } from '../../modules/train'
include { SLICEWEAVE_APPLY_MODEL   } from '../../modules/apply_model'
include { SLICEWEAVE_FIND_DOMAINS  } from '../../modules/find_domains'
include { SLICEWEAVE_ANNOTATE      } from '../../modules/annotate'
include { SLICEWEAVE_EXPORT_MODEL  } from '../../modules/export_model'
include { SLICEWEAVE_EVALUATE      } from '../../modules/evaluate'

workflow SLICEWEAVE_INTEGRATION {
    take:
    ch_plan // the folder that `sliceweave plan` wrote
    made    // a map of the earlier phases' channels, by the names under which they are emitted
    options // as for SLICEWEAVE

    main:
    SLICEWEAVE_IMPORT_LABELS(
        options.embedding ? optionalFile(options.embedding) : made.pca,
        cellsOf(ch_plan, 'labels'),
        textsOf(ch_plan, 'subset'),
        settingsOf(ch_plan, 'import_labels', [options.embedding, options.pca], ['labels']),
    )
    labels = SLICEWEAVE_IMPORT_LABELS.out.labels

    SLICEWEAVE_IMPORT_OBS(
        options.embedding ? optionalFile(options.embedding) : made.pca,
        cellsOf(ch_plan, 'matrix'),
        textsOf(ch_plan, 'subset'),
        settingsOf(ch_plan, 'import_obs', [options.embedding, options.pca], ['matrix']),
    )
    obs = SLICEWEAVE_IMPORT_OBS.out.obs

    SLICEWEAVE_BUILD_GRAPH(
        options.embedding ? optionalFile(options.embedding) : made.pca,
        settingsOf(ch_plan, 'build_graph', [options.embedding, options.pca]),
    )
    graph = options.graph ? channel.value(optionalFile(options.graph)) : SLICEWEAVE_BUILD_GRAPH.out.graph

    SLICEWEAVE_TRAIN(
        firstMade(ch_plan, [pca: made.pca], 'trains_on_components'),
        graph,
        inSheetOrder(ch_plan, [counts: made.counts], 'trains_on_counts'),
        planFile(ch_plan, 'conditions.csv', 'trains_on_conditions'),
        isMade(ch_plan, 'adjusted'),
        isMade(ch_plan, 'weights'),
        onceMade(ch_plan, [references: made.references], settingsOf(ch_plan, 'train', [options.pca, options.graph])),
    )
    losses = SLICEWEAVE_TRAIN.out.losses
    adjusted = bySlice(ch_plan, SLICEWEAVE_TRAIN.out.adjusted, '.values')
    weights = SLICEWEAVE_TRAIN.out.weights

    SLICEWEAVE_APPLY_MODEL(
        optionalFile(options.model),
        made.pca,
        graph,
        settingsOf(ch_plan, 'apply_model', [options.model, options.pca, options.graph]),
    )
    embedding = options.embedding ? channel.value(optionalFile(options.embedding)) : SLICEWEAVE_TRAIN.out.embedding.mix(SLICEWEAVE_APPLY_MODEL.out.embedding).first()

    SLICEWEAVE_FIND_DOMAINS(
        embedding,
        labels,
        graph,
        settingsOf(ch_plan, 'find_domains', [options.embedding, options.graph]),
    )
    domains = SLICEWEAVE_APPLY_MODEL.out.domains.mix(SLICEWEAVE_FIND_DOMAINS.out.domains).first()
    levels = SLICEWEAVE_FIND_DOMAINS.out.levels
    choice = SLICEWEAVE_FIND_DOMAINS.out.choice

    SLICEWEAVE_ANNOTATE(
        embedding,
        labels,
        settingsOf(ch_plan, 'annotate', [options.embedding]),
    )
    annotations = SLICEWEAVE_APPLY_MODEL.out.annotations.mix(SLICEWEAVE_ANNOTATE.out.annotations).first()

    SLICEWEAVE_EXPORT_MODEL(
        embedding,
        labels,
        domains,
        made.projection,
        weights,
        settingsOf(ch_plan, 'export_model', [options.embedding]),
    )
    model = SLICEWEAVE_EXPORT_MODEL.out.model

    SLICEWEAVE_EVALUATE(
        embedding,
        labels,
        domains,
        graph,
        firstMade(ch_plan, [pca: made.pca]),
        settingsOf(ch_plan, 'evaluate', [options.embedding, options.graph, options.pca]),
    )
    metrics = SLICEWEAVE_EVALUATE.out.metrics

    emit:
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
}
