// From the users' files to the components, as in src/driver/tasks/reduction.rs.

include { optionalFile } from '../../functions/options'
include { hasStep ; inSheetOrder ; planWith ; rowsOf ; settingsOf } from '../../functions/plan'
include { SLICEWEAVE_FRAGMENT_COUNT } from '../../modules/fragment_count'
include { SLICEWEAVE_IMPORT_SLICE   } from '../../modules/import_slice'
include { SLICEWEAVE_KEEP_SLICE     } from '../../modules/keep_slice'
include { SLICEWEAVE_MERGE_PEAKS    } from '../../modules/merge_peaks'
include { SLICEWEAVE_TFIDF_PCA      } from '../../modules/tfidf_pca'
// Here, since the strict parser of Nextflow 25.04 lets only one file include a module.
include { SLICEWEAVE_IMPORT_SLICE as SLICEWEAVE_IMPORT_RNA } from '../../modules/import_slice'

workflow SLICEWEAVE_REDUCTION {
    take:
    ch_plan
    options

    main:
    ch_counting = planWith(ch_plan, 'counts')
    ch_rows = rowsOf(ch_counting)

    SLICEWEAVE_IMPORT_SLICE(
        ch_rows.map { meta, row ->
            [meta, row.subset, optionalFile(row.matrix), optionalFile(row.tiled), optionalFile(row.positions)]
        },
        false,
        settingsOf(ch_plan, 'import-slice'),
    )
    SLICEWEAVE_IMPORT_RNA(
        rowsOf(planWith(ch_plan, 'rna')).map { meta, row -> [meta, row.subset, optionalFile(row.rna), [], []] },
        true,
        settingsOf(ch_plan, 'import-slice'),
    )
    rna = SLICEWEAVE_IMPORT_RNA.out.slice

    SLICEWEAVE_KEEP_SLICE(SLICEWEAVE_IMPORT_SLICE.out.slice.map { meta, slice -> [meta, slice.listFiles() as List] })
    slices = SLICEWEAVE_KEEP_SLICE.out.slice
    ch_imported = slices.join(ch_rows)

    if (options.peaks) {
        peaks = channel.value(optionalFile(options.peaks))
    }
    else if (options.model) {
        peaks = channel.empty()
    }
    else {
        ch_sources = ch_imported.map { meta, slice, row -> [meta, row.peaks ? optionalFile(row.peaks) : slice] }
        SLICEWEAVE_MERGE_PEAKS(
            inSheetOrder(ch_sources, ch_plan, 'counts'),
            optionalFile(options.blacklist),
            settingsOf(ch_counting, 'merge-peaks'),
        )
        peaks = SLICEWEAVE_MERGE_PEAKS.out.peaks
    }

    SLICEWEAVE_FRAGMENT_COUNT(
        ch_imported.map { meta, slice, row ->
            [meta, slice, optionalFile(row.fragments), row.fragments ? optionalFile(options.gtf) : []]
        },
        options.model ? optionalFile(options.model) : peaks,
        settingsOf(ch_plan, 'fragment-count'),
    )
    counts = SLICEWEAVE_FRAGMENT_COUNT.out.counts

    SLICEWEAVE_TFIDF_PCA(
        inSheetOrder(counts, ch_plan, 'counts'),
        optionalFile(options.model),
        ch_plan.map { plan -> hasStep(plan, 'export_model') },
        settingsOf(ch_counting, 'tfidf-pca'),
    )
    pca = options.pca ? channel.value(optionalFile(options.pca)) : SLICEWEAVE_TFIDF_PCA.out.pca
    dropped = SLICEWEAVE_TFIDF_PCA.out.dropped
    qc = SLICEWEAVE_TFIDF_PCA.out.qc
    projection = SLICEWEAVE_TFIDF_PCA.out.projection

    emit:
    slices
    rna
    peaks
    counts
    pca
    dropped
    qc
    projection
}
