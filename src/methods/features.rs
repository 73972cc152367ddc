//! One set of features for all slices.

mod genes;
mod peaks;
mod tiles;

pub use genes::{match_genes, shared_genes};
pub use peaks::{MergeRules, merge_peaks};
pub use tiles::{TileCounts, are_tiles, least_depth};
