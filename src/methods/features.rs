//! One set of features for all slices.

mod genes;
mod peaks;

pub use genes::shared_genes;
pub use peaks::{MergeRules, merge_peaks};
