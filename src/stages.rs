//! One module per binary: its flags, and the reading, calling and writing that it does.
//!
//! `train/` needs libtorch, so only its binary compiles it.

pub mod annotate;
pub mod build_graph;
pub mod evaluate;
pub mod find_domains;
pub mod fragment_count;
pub mod harness;
pub mod import_labels;
pub mod import_slice;
pub mod merge_peaks;
pub mod simulate_slices;
pub mod tfidf_pca;
pub mod train_settings;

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
    Section::of::<evaluate::Evaluate>(),
];
