//! Nearest neighbours among dense rows.

use ndarray::Array2;
use rayon::prelude::*;

use super::by_row::row_of;
use super::dense::flat;
use super::inverted_file::probable_nearest;
use super::products::{as_queries, as_targets, centre_of, largest_products};
use super::random::{sample_rows, stream};
use super::simd::squared_distance;
use crate::core::Graph;

/// The most points for which work that grows with their square is done exactly. 0 is no limit.
#[derive(Clone, Copy)]
pub struct ExactLimit(pub usize);

impl ExactLimit {
    /// Up to here the exact search is about as quick as the approximate one.
    pub const USUAL: Self = Self(40_000);

    pub fn allows(self, points: usize) -> bool {
        self.is_off() || points <= self.0
    }

    pub fn is_off(self) -> bool {
        self.0 == 0
    }
}

/// Each query's neighbours, nearest first, with a Euclidean distance per edge.
#[derive(Clone)]
pub struct Neighbours {
    pub graph: Graph,
    pub distances: Vec<f32>,
    is_exact: bool,
}

impl Neighbours {
    /// The k targets nearest to each query, or all of them if there are fewer. Ties go to the lower index.
    pub fn among(queries: &Array2<f32>, targets: &Array2<f32>, k: usize) -> Self {
        Self::ranked(queries, targets, k.min(targets.nrows()), false, |count| roughly_nearest(queries, targets, count))
    }

    /// Each point's k nearest others.
    pub fn within(points: &Array2<f32>, k: usize) -> Self {
        Self::ranked(points, points, k.min(points.nrows() - 1), true, |count| roughly_nearest(points, points, count))
    }

    /// Nearly all of each point's k nearest others, in time about proportional to the points.
    pub fn approximately_within(points: &Array2<f32>, k: usize, seed: u64) -> Self {
        let found = Self::ranked(points, points, k.min(points.nrows() - 1), true, |count| {
            probable_nearest(points, count, seed)
        });
        Self { is_exact: false, ..found }
    }

    /// Each point's k nearest others: exactly up to the limit, and approximately beyond.
    pub fn by_size(points: &Array2<f32>, k: usize, limit: ExactLimit, seed: u64) -> Self {
        if limit.allows(points.nrows()) {
            return Self::within(points, k);
        }
        tracing::info!("there are over {} spots, so their neighbours are approximate", limit.0);
        Self::approximately_within(points, k, seed)
    }

    pub fn mean_distance(&self, query: usize) -> f32 {
        let distances = &self.distances[self.graph.edges_of(query)];
        distances.iter().sum::<f32>() / distances.len().max(1) as f32
    }

    /// What a result that rests on these neighbours should say about them.
    pub fn caveat(&self) -> Option<&'static str> {
        (!self.is_exact).then_some("from approximate neighbours")
    }

    /// `find` gives the same number of candidates for each query.
    fn ranked(
        queries: &Array2<f32>,
        targets: &Array2<f32>,
        k: usize,
        skip_self: bool,
        find: impl FnOnce(usize) -> Vec<u32>,
    ) -> Self {
        /// Products round differently from distances, so a few more are fetched and ranked again.
        const SPARE: usize = 4;
        let count = queries.nrows();
        let (mut neighbours, mut distances) = (vec![0; count * k], vec![0.0; count * k]);
        if count * k > 0 {
            let fetched = targets.nrows().min(k + SPARE);
            let outputs = neighbours.par_chunks_mut(k).zip(distances.par_chunks_mut(k));
            let found = find(fetched);
            outputs.zip(found.par_chunks(fetched)).enumerate().for_each_init(
                Vec::new,
                |ranked, (row, ((neighbours, distances), candidates))| {
                    ranked.clear();
                    // Touching the scattered rows first lets their cache misses overlap.
                    std::hint::black_box(
                        candidates.iter().fold(0, |bits, &other| bits ^ row_of(targets, other as usize)[0].to_bits()),
                    );
                    for &other in candidates.iter().filter(|&&other| !(skip_self && other as usize == row)) {
                        // The bits of floats that are not negative order as they do.
                        let squared = squared_distance(row_of(queries, row), row_of(targets, other as usize));
                        ranked.push(u64::from(squared.to_bits()) << 32 | u64::from(other));
                    }
                    if !ranked.is_sorted() {
                        ranked.sort_unstable();
                    }
                    for ((neighbour, distance), &key) in neighbours.iter_mut().zip(distances).zip(ranked.iter()) {
                        (*neighbour, *distance) = (key as u32, f32::from_bits((key >> 32) as u32).sqrt());
                    }
                },
            );
        }
        Self { graph: Graph::regular(count, neighbours), distances, is_exact: true }
    }
}

/// Each query's mean distance to its k nearest targets.
pub fn mean_distances(queries: &Array2<f32>, targets: &Array2<f32>, k: usize) -> Vec<f32> {
    let nearest = Neighbours::among(queries, targets, k);
    (0..queries.nrows()).map(|query| nearest.mean_distance(query)).collect()
}

/// The mean distance to their k nearest others that 99% of the points do not exceed, judged by a sample.
pub fn usual_distance(points: &Array2<f32>, k: usize) -> f32 {
    const PROBES: usize = 1000;
    // A probe finds itself first, at no distance.
    let found = points.nrows().min(k + 1);
    let mut distances = mean_distances(&sample_rows(points, PROBES, &mut stream(0, 0)), points, found);
    distances.sort_by(f32::total_cmp);
    distances[distances.len() * 99 / 100] * found as f32 / (found - 1).max(1) as f32
}

/// The `count` targets nearest to each query, in an order that rounding may upset where distances nearly tie.
pub fn roughly_nearest(queries: &Array2<f32>, targets: &Array2<f32>, count: usize) -> Vec<u32> {
    let centre = centre_of(targets);
    largest_products(&as_queries(flat(queries), &centre), &as_targets(flat(targets), &centre), centre.len() + 1, count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::random_matrix;

    #[test]
    fn exact_neighbours_are_those_of_a_full_sort_even_far_from_the_origin() {
        let points = random_matrix(5000, 7, 0) + 100.0;
        let found = Neighbours::within(&points, 12);
        for row in (0..5000).step_by(97) {
            let distance = |other: &u32| (&points.row(row) - &points.row(*other as usize)).mapv(f64::from).pow2().sum();
            let mut others: Vec<(f64, u32)> =
                (0..5000).filter(|&other| other as usize != row).map(|other| (distance(&other), other)).collect();
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!(found.graph.row(row), others[..12].iter().map(|other| other.1).collect::<Vec<_>>());
        }
    }

    #[test]
    fn approximate_neighbours_are_nearly_all_exact() {
        let points = random_matrix(60_000, 12, 1);
        let (exact, approximate) = (Neighbours::within(&points, 15), Neighbours::approximately_within(&points, 15, 0));
        let shared =
            exact.graph.edges().filter(|&(row, other)| approximate.graph.row(row).contains(&(other as u32))).count();
        assert!(shared as f64 > 0.98 * exact.graph.neighbours.len() as f64, "{shared}");
    }
}
