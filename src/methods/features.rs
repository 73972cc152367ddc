//! One set of features for all slices.

mod peaks;
mod tiles;

pub use peaks::{MergeRules, Merged, PeakSet, merge_peaks};
pub use tiles::{TileCounts, are_tiles};
