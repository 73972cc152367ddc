// Written by `make workflows` from src/pipeline/. Edits here are lost.
// From the users' files to the components. A process whose step the run lacks gets no settings, and so does not run.

include { optionalFile ; severalFiles ; stamped ; unstamped ; isMade ; planFile ; settingsOf ; rowsOf ; inSheetOrder ; cellOr } from '../../functions/channels'
include { SLICEWEAVE_IMPORT_DESIGN                         } from '../../modules/import_design'
include { SLICEWEAVE_IMPORT_SLICE                          } from '../../modules/import_slice'
include { SLICEWEAVE_IMPORT_SLICE as SLICEWEAVE_IMPORT_RNA } from '../../modules/import_slice'
include { SLICEWEAVE_MERGE_PEAKS                           } from '../../modules/merge_peaks'
include { SLICEWEAVE_FRAGMENT_COUNT                        } from '../../modules/fragment_count'
include { SLICEWEAVE_CHECK_REFERENCES                      } from '../../modules/check_references'
include { SLICEWEAVE_TFIDF_PCA                             } from '../../modules/tfidf_pca'
include { SLICEWEAVE_KEEP_SLICE                            } from '../../modules/keep_slice'

workflow SLICEWEAVE_REDUCTION {
    take:
    ch_plan // the folder that `sliceweave plan` wrote
    options // as for SLICEWEAVE

    main:
    SLICEWEAVE_IMPORT_DESIGN(
        planFile(ch_plan, 'design.csv'),
        settingsOf(ch_plan, 'import_design'),
    )
    design = SLICEWEAVE_IMPORT_DESIGN.out.design

    SLICEWEAVE_IMPORT_SLICE(
        rowsOf(ch_plan, 'import_slice').map { meta, row ->
            stamped(meta, [row.subset, optionalFile(row.matrix), optionalFile(row.tiled), optionalFile(row.positions)])
        },
        false,
        settingsOf(ch_plan, 'import_slice'),
    )
    SLICEWEAVE_KEEP_SLICE(unstamped(SLICEWEAVE_IMPORT_SLICE.out.slice).map { meta, folder -> [meta, folder.listFiles() as List] })
    slices = SLICEWEAVE_KEEP_SLICE.out.slice

    SLICEWEAVE_IMPORT_RNA(
        rowsOf(ch_plan, 'import_rna').map { meta, row ->
            stamped(meta, [row.subset, optionalFile(row.rna), [], []])
        },
        true,
        settingsOf(ch_plan, 'import_rna'),
    )
    rna = unstamped(SLICEWEAVE_IMPORT_RNA.out.slice)

    SLICEWEAVE_MERGE_PEAKS(
        inSheetOrder(ch_plan, [slices: cellOr(ch_plan, 'peaks', slices)]),
        optionalFile(options.blacklist),
        settingsOf(ch_plan, 'merge_peaks', [options.blacklist], ['peaks']),
    )
    peaks = options.peaks ? channel.value(optionalFile(options.peaks)) : SLICEWEAVE_MERGE_PEAKS.out.peaks

    SLICEWEAVE_FRAGMENT_COUNT(
        rowsOf(ch_plan, 'fragment_count').join(slices).map { meta, row, own_slices ->
            stamped(meta, [own_slices, optionalFile(row.fragments), row.fragments ? optionalFile(options.gtf) : []])
        },
        options.model ? optionalFile(options.model) : peaks,
        settingsOf(ch_plan, 'fragment_count', [options.model, options.peaks]),
    )
    counts = unstamped(SLICEWEAVE_FRAGMENT_COUNT.out.counts)

    SLICEWEAVE_CHECK_REFERENCES(
        inSheetOrder(ch_plan, [counts: counts]),
        inSheetOrder(ch_plan, [rna: rna]),
        optionalFile(options.blacklist),
        optionalFile(options.gtf),
        optionalFile(options.genome),
        optionalFile(options.motifs),
        optionalFile(options.gene_sets),
        optionalFile(options.chain),
        [severalFiles(options.bim).collect { path -> path.toString() }, severalFiles(options.bim)],
        settingsOf(ch_plan, 'check_references', [options.blacklist, options.gtf, options.genome, options.motifs, options.gene_sets, options.chain, severalFiles(options.bim)]),
    )
    references = SLICEWEAVE_CHECK_REFERENCES.out.references

    SLICEWEAVE_TFIDF_PCA(
        inSheetOrder(ch_plan, [counts: counts]),
        optionalFile(options.model),
        isMade(ch_plan, 'projection'),
        settingsOf(ch_plan, 'tfidf_pca', [options.model]),
    )
    pca = options.pca ? channel.value(optionalFile(options.pca)) : SLICEWEAVE_TFIDF_PCA.out.pca
    dropped = SLICEWEAVE_TFIDF_PCA.out.dropped
    qc = SLICEWEAVE_TFIDF_PCA.out.qc
    projection = SLICEWEAVE_TFIDF_PCA.out.projection

    emit:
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
}
