//! Neighbour search among positions in the plane.

use std::num::NonZero;

use anyhow::{Result, anyhow};
use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::core::Position;

pub struct PlaneIndex(ImmutableKdTree<f64, 2>);

impl PlaneIndex {
    pub fn new(points: &[Position]) -> Result<Self> {
        ImmutableKdTree::new_from_slice(points)
            .map(Self)
            .map_err(|error| anyhow!("cannot index the positions: {error:?}"))
    }

    /// The distances to the `count` nearest points, ascending. A point at `centre` is among them.
    pub fn nearest_distances(&self, centre: &Position, count: usize) -> Vec<f64> {
        let count = NonZero::new(count).unwrap_or(NonZero::<usize>::MIN);
        let found = self.0.query(centre).nearest_n::<SquaredEuclidean<f64>>(count).execute();
        found.iter().map(|point| point.distance.sqrt()).collect()
    }

    /// The (index, distance) of every point within `radius`, in no particular order.
    pub fn within(&self, centre: &Position, radius: f64) -> Vec<(u32, f64)> {
        let squared = (radius * radius).max(f64::MIN_POSITIVE);
        let found = self.0.query(centre).within::<SquaredEuclidean<f64>>(squared).unsorted().execute();
        found.iter().map(|point| (point.item, point.distance.sqrt())).collect()
    }
}
