//! What embeddings are judged against, and with how much effort.

use ndarray::Array2;

use crate::core::{Graph, Labels, Spots};
use crate::numerics::nearest::{ExactLimit, Neighbours};

/// Enough for LISI's 50, kBET's 49, mAP's 30 and the Leiden graph's 14.
pub const NEIGHBOURS: usize = 50;
/// All-pairs scores of a large study use about this many spots.
pub const SAMPLE_SIZE: usize = 30_000;
pub const SAMPLED: &str = "from a seeded sample of the spots";

#[derive(Clone, Copy)]
pub struct Effort {
    /// Beyond this many spots, neighbours are approximate and all-pairs scores use samples.
    pub limit: ExactLimit,
    /// How many spots of the other slices vote on a held-out spot's label.
    pub voters: usize,
    pub seed: u64,
}

/// What embeddings are judged against.
pub struct Judge<'a> {
    pub spots: &'a Spots,
    pub labels: &'a Labels,
    /// The spatial neighbours.
    pub graph: &'a Graph,
    /// The embedding before integration.
    pub before: Option<&'a Array2<f32>>,
    /// Those of `GROUPS` that are wanted.
    pub groups: Vec<&'a str>,
    pub effort: Effort,
}

impl Judge<'_> {
    pub(super) fn nearest(&self, points: &Array2<f32>) -> Neighbours {
        Neighbours::by_size(points, NEIGHBOURS, self.effort.limit, self.effort.seed)
    }
}
