//! An alignment between two genomes.

use super::Interval;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    pub source: Interval,
    /// Of the whole contig that the source lies on.
    pub source_length: u64,
    pub target_contig: String,
    /// On the reverse strand the target's places count from its end. This is then its length.
    pub reversed_within: Option<u64>,
    /// Ascending stretches without gaps: the start in the source, the start in the target, and the length.
    pub blocks: Vec<[u64; 3]>,
}
