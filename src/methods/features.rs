//! One set of features for all slices.

mod genes;
mod peaks;
mod tiles;

pub use genes::{match_genes, shared_genes};
pub use peaks::{MergeRules, Merged, PeakSet, merge_peaks};
pub use tiles::{TileCounts, are_tiles};
