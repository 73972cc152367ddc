//! The largest dot products of dense rows, on which the search for neighbours rests.
//!
//! Time is O(queries x targets x width); memory is one tile per thread.

use ndarray::Array2;
use rayon::prelude::*;

use super::by_row::mean_of_rows;
use super::dense::{product, rows, rows_mut};
use super::simd::{dot, vectorised};
use super::top_k::{Scratch, TopK};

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
