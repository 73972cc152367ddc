//! Exact nearest neighbours among dense rows, by tiled products.
//!
//! Time is O(queries x targets x width); memory is one tile per thread.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::dense::{flat, product, rows, rows_mut};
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

/// Each query's neighbours, nearest first, with a Euclidean distance per edge.
pub struct Neighbours {
    pub graph: Graph,
    pub distances: Vec<f32>,
}

impl Neighbours {
    /// The k targets nearest to each query, or all of them if there are fewer. Ties go to the lower index.
    pub fn among(queries: &Array2<f32>, targets: &Array2<f32>, k: usize) -> Self {
        Self::search(queries, targets, k.min(targets.nrows()), false)
    }

    /// Each point's k nearest others.
    pub fn within(points: &Array2<f32>, k: usize) -> Self {
        Self::search(points, points, k.min(points.nrows().saturating_sub(1)), true)
    }

    fn search(queries: &Array2<f32>, targets: &Array2<f32>, k: usize, skip_self: bool) -> Self {
        /// Products round differently from distances, so a few more are fetched and ranked again.
        const SPARE: usize = 4;
        let (count, width) = queries.dim();
        if k == 0 || count == 0 {
            return Self { graph: Graph::regular(count, Vec::new()), distances: Vec::new() };
        }
        let fetched = targets.nrows().min(k + SPARE);
        let centre = targets.mean_axis(Axis(0)).unwrap_or_default();
        // The nearest target has the largest q.t - |t|^2 / 2, which is a product with one more column.
        let extended = |points: &Array2<f32>, last: fn(&[f32]) -> f32| -> Vec<f32> {
            let centred = points - &centre;
            flat(&centred).chunks_exact(width).flat_map(|row| row.iter().copied().chain([last(row)])).collect()
        };
        let candidates = largest_products(
            &extended(queries, |_| 1.0),
            &extended(targets, |row| -0.5 * dot(row, row)),
            width + 1,
            fetched,
        );
        let (mut neighbours, mut distances) = (vec![0; count * k], vec![0.0; count * k]);
        let outputs = neighbours.par_chunks_mut(k).zip(distances.par_chunks_mut(k));
        outputs.zip(candidates.par_chunks(fetched)).enumerate().for_each(
            |(row, ((neighbours, distances), candidates))| {
                let query = &flat(queries)[row * width..][..width];
                let mut ranked: Vec<(f32, u32)> = (candidates.iter())
                    .filter(|&&other| !(skip_self && other as usize == row))
                    .map(|&other| (squared_distance(query, &flat(targets)[other as usize * width..][..width]), other))
                    .collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                for (place, &(squared, other)) in ranked.iter().take(k).enumerate() {
                    (neighbours[place], distances[place]) = (other, squared.sqrt());
                }
            },
        );
        Self { graph: Graph::regular(count, neighbours), distances }
    }
}
