//! One module per binary: its flags, and the reading, calling and writing that it does.
//!
//! `train/` needs libtorch, so only its binary compiles it.

pub mod annotate;
pub mod apply_model;
pub mod build_graph;
mod counting;
pub mod embed_umap;
pub mod enrich_terms;
pub mod evaluate;
pub mod export_h5ad;
pub mod export_model;
pub mod export_peaks;
pub mod find_domains;
pub mod find_markers;
pub mod fragment_count;
pub mod harness;
pub mod import_labels;
pub mod import_slice;
pub mod merge_peaks;
pub mod score_genes;
pub mod score_motifs;
pub mod simulate_slices;
pub mod tfidf_pca;
pub mod trace_lineage;
pub mod train_settings;
pub mod write_report;

use harness::Section;

/// Every section that a settings file may have.
pub fn sections() -> impl Iterator<Item = &'static Section> {
    const OUTSIDE_A_RUN: &[Section] = &[Section::of::<simulate_slices::SimulateSlices>()];
    RUN_SECTIONS.iter().chain(OUTSIDE_A_RUN)
}

/// The sections of a run's stages, in their order.
pub const RUN_SECTIONS: &[Section] = &[
    Section::of::<import_slice::ImportSlice>(),
    Section::of::<merge_peaks::MergePeaks>(),
    Section::of::<fragment_count::FragmentCount>(),
    Section::of::<tfidf_pca::TfidfPca>(),
    Section::of::<build_graph::BuildGraph>(),
    Section::new::<train_settings::Settings>(train_settings::NAME, train_settings::PAPER),
    Section::of::<import_labels::ImportLabels>(),
    Section::of::<find_domains::FindDomains>(),
    Section::of::<annotate::Annotate>(),
    Section::of::<export_model::ExportModel>(),
    Section::of::<apply_model::ApplyModel>(),
    Section::of::<evaluate::Evaluate>(),
    Section::of::<find_markers::FindMarkers>(),
    Section::of::<score_genes::ScoreGenes>(),
    Section::of::<score_motifs::ScoreMotifs>(),
    Section::of::<enrich_terms::EnrichTerms>(),
    Section::of::<export_peaks::ExportPeaks>(),
    Section::of::<trace_lineage::TraceLineage>(),
    Section::of::<embed_umap::EmbedUmap>(),
    Section::of::<export_h5ad::ExportH5ad>(),
    Section::of::<write_report::WriteReport>(),
];
