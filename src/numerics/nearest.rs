//! Nearest neighbours among dense rows.
//!
//! Exact search is by tiled products. Time is O(queries x targets x width); memory is one tile per thread.

use ndarray::Array2;
use rayon::prelude::*;

use super::by_row::{mean_of_rows, row_of};
use super::dense::{flat, product, rows, rows_mut};
use super::inverted_file::probable_nearest;
use super::random::{sample_rows, stream};
use super::simd::{dot, squared_distance, vectorised};
use super::top_k::{Scratch, TopK};
use crate::core::Graph;

const TILE_QUERIES: usize = 48;
const TILE_TARGETS: usize = 4096;

/// For each query, the k targets of largest dot product, best first. Both are row-major.
///
/// # Panics
/// If k is 0 or there are fewer than k targets.
pub fn largest_products(queries: &[f32], targets: &[f32], width: usize, k: usize) -> Vec<u32> {
    assert!(k > 0 && k * width <= targets.len());
    // Transposed once, so that faer need not repack the targets for every tile.
    let panels: Vec<Vec<f32>> = (targets.par_chunks(TILE_TARGETS * width))
        .map(|panel| {
            let mut transposed = vec![0.0; panel.len()];
            rows_mut(&mut transposed, panel.len() / width).copy_from(rows(panel, width).transpose());
            transposed
        })
        .collect();
    let mut found = vec![0; queries.len() / width * k];
    let workspace = || {
        let best: Vec<TopK> = (0..TILE_QUERIES).map(|_| TopK::new(k)).collect();
        (vec![0.0; TILE_QUERIES * panels[0].len() / width], best, Scratch::default())
    };
    let tiles = found.par_chunks_mut(TILE_QUERIES * k).zip(queries.par_chunks(TILE_QUERIES * width));
    tiles.with_min_len(4).for_each_init(workspace, |(scores, best, scratch), (found, queries)| {
        best.iter_mut().for_each(TopK::clear);
        for (number, panel) in panels.iter().enumerate() {
            let count = panel.len() / width;
            let scores = &mut scores[..queries.len() / width * count];
            product(rows_mut(scores, count), rows(queries, width), rows(panel, count));
            vectorised(
                #[inline(always)]
                || {
                    for (best, scores) in best.iter_mut().zip(scores.chunks_exact(count)) {
                        best.offer(scores, number * TILE_TARGETS, scratch);
                    }
                },
            );
        }
        for (found, best) in found.chunks_exact_mut(k).zip(best.iter()) {
            found.iter_mut().zip(best.indices()).for_each(|(slot, index)| *slot = index);
        }
    });
    found
}

/// Far from the origin, the products below would lose their precision.
pub(super) fn centre_of(points: &Array2<f32>) -> Vec<f32> {
    mean_of_rows(points, &(0..points.nrows()).collect::<Vec<_>>())
}

/// The nearest target has the largest q.t - |t|^2 / 2, which is a product with one more column.
pub(super) fn as_queries(points: &[f32], centre: &[f32]) -> Vec<f32> {
    centred_with_column(points, centre, |_| 1.0)
}

pub(super) fn as_targets(points: &[f32], centre: &[f32]) -> Vec<f32> {
    centred_with_column(points, centre, |row| -0.5 * dot(row, row))
}

fn centred_with_column(points: &[f32], centre: &[f32], last: impl Fn(&[f32]) -> f32 + Sync) -> Vec<f32> {
    let width = centre.len();
    let mut longer = vec![0.0; points.len() / width * (width + 1)];
    longer.par_chunks_mut(width + 1).zip(points.par_chunks(width)).with_min_len(TILE_TARGETS).for_each(|(out, row)| {
        out.iter_mut().zip(row.iter().zip(centre)).for_each(|(out, (value, centre))| *out = value - centre);
        out[width] = last(&out[..width]);
    });
    longer
}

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
