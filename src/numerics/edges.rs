//! Products between a graph's edges and dense rows. Each costs O(edges x width).
//!
//! Attention, neighbour means and neighbour distances, and all their gradients, reduce to these.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::dense::split_at_bounds;
use super::simd::{Panels, STRIP, Strip, ZERO_STRIP, add_scaled, vectorised};
use crate::core::Graph;

const BLOCK_ROWS: usize = 256;
/// Scattering needs a buffer per part, so there are fewer parts than blocks.
const SCATTER_PARTS: usize = 8;

/// Calls `fill` in parallel on blocks of rows, with the part of `per_edge` that belongs to them.
pub fn for_row_blocks<T: Send>(graph: &Graph, per_edge: &mut [T], fill: impl Fn(Range<usize>, &mut [T]) + Sync) {
    let rows = graph.rows();
    let bounds = (0..=rows.div_ceil(BLOCK_ROWS)).map(|block| graph.offsets[rows.min(block * BLOCK_ROWS)]);
    split_at_bounds(per_edge, bounds).into_par_iter().enumerate().for_each(|(block, edges)| {
        fill(block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS), edges);
    });
}

/// `out[i] = sum of weights[e] * values[j]` over the edges e = (i, j).
pub fn gather(graph: &Graph, weights: &[f32], values: &Panels, out: &mut [f32]) {
    let width = out.len() / graph.rows();
    out.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
        vectorised(
            #[inline(always)]
            || {
                for (row, out) in (block * BLOCK_ROWS..).zip(out.chunks_exact_mut(width)) {
                    for (panel, out) in values.0.iter().zip(out.chunks_mut(STRIP)) {
                        let mut sum = ZERO_STRIP;
                        for (&other, &weight) in graph.row(row).iter().zip(&weights[graph.edges_of(row)]) {
                            add_scaled(&mut sum, weight, &panel[other as usize]);
                        }
                        store(sum, out);
                    }
                }
            },
        );
    });
}

/// `out[j] = sum of weights[e] * values[i]` over the edges e = (i, j): the transpose of [`gather`].
pub fn scatter(graph: &Graph, weights: &[f32], values: &Panels, out: &mut [f32]) {
    let rows = graph.rows();
    let width = out.len() / rows;
    let part_rows = rows.div_ceil(SCATTER_PARTS);
    let parts: Vec<Window> = (0..rows.div_ceil(part_rows))
        .into_par_iter()
        .map(|part| Window::scatter(graph, part * part_rows..rows.min((part + 1) * part_rows), weights, values))
        .collect();
    out.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
        vectorised(
            #[inline(always)]
            || {
                for (row, out) in (block * BLOCK_ROWS..).zip(out.chunks_exact_mut(width)) {
                    for (panel, out) in out.chunks_mut(STRIP).enumerate() {
                        let mut sum = ZERO_STRIP;
                        for part in &parts {
                            if let Some(strip) = part.sums[panel].get(row.wrapping_sub(part.first)) {
                                add_scaled(&mut sum, 1.0, strip);
                            }
                        }
                        store(sum, out);
                    }
                }
            },
        );
    });
}

/// Copies as much of the strip as fits.
#[inline(always)]
fn store(strip: Strip, out: &mut [f32]) {
    // A copy of unknown length would keep the running sum in memory rather than in registers.
    let strip = std::hint::black_box(strip);
    out.copy_from_slice(&bytemuck::cast_slice(&strip)[..out.len()]);
}

/// What some rows scatter. Their edges end in one or two slices, so it covers only that span.
struct Window {
    first: usize,
    sums: Vec<Vec<Strip>>,
}

impl Window {
    fn scatter(graph: &Graph, rows: Range<usize>, weights: &[f32], values: &Panels) -> Self {
        vectorised(
            #[inline(always)]
            || {
                let (mut first, mut end) = (u32::MAX, 0);
                for &other in &graph.neighbours[graph.offsets[rows.start]..graph.offsets[rows.end]] {
                    (first, end) = (first.min(other), end.max(other + 1));
                }
                let mut sums = vec![vec![ZERO_STRIP; end.saturating_sub(first) as usize]; values.0.len()];
                for (panel, sums) in values.0.iter().zip(&mut sums) {
                    for row in rows.clone() {
                        let strip = panel[row];
                        for (&other, &weight) in graph.row(row).iter().zip(&weights[graph.edges_of(row)]) {
                            add_scaled(&mut sums[(other - first) as usize], weight, &strip);
                        }
                    }
                }
                Self { first: first as usize, sums }
            },
        )
    }
}

/// `left[i] . right[j]` for every edge (i, j).
pub fn dots(graph: &Graph, left: &Panels, right: &Panels) -> Vec<f32> {
    along_edges::<false>(graph, left, right)
}

/// `|values[i] - values[j]|^2` for every edge (i, j).
pub fn squared_distances(graph: &Graph, values: &Panels) -> Vec<f32> {
    along_edges::<true>(graph, values, values)
}

fn along_edges<const DISTANCE: bool>(graph: &Graph, left: &Panels, right: &Panels) -> Vec<f32> {
    let mut sums = vec![0.0; graph.neighbours.len()];
    for_row_blocks(graph, &mut sums, |rows, sums| {
        for (left, right) in left.0.iter().zip(&right.0) {
            pulp::Arch::new().dispatch(AlongEdges::<DISTANCE> { graph, rows: rows.clone(), left, right, sums });
        }
    });
    sums
}

/// Written with explicit vectors, because the compiler makes poor code for a sum across lanes.
struct AlongEdges<'a, const DISTANCE: bool> {
    graph: &'a Graph,
    rows: Range<usize>,
    left: &'a [Strip],
    right: &'a [Strip],
    sums: &'a mut [f32],
}

impl<const DISTANCE: bool> WithSimd for AlongEdges<'_, DISTANCE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { graph, rows, left, right, sums } = self;
        let first = graph.offsets[rows.start];
        for row in rows {
            let own = left[row];
            for (sum, &other) in sums[graph.offsets[row] - first..].iter_mut().zip(graph.row(row)) {
                let mut lanes = simd.splat_f32s(0.0);
                for (&a, &b) in bytemuck::cast_slice(&own).iter().zip(bytemuck::cast_slice(&right[other as usize])) {
                    let (a, b) = if DISTANCE { (simd.sub_f32s(a, b), simd.sub_f32s(a, b)) } else { (a, b) };
                    lanes = simd.mul_add_e_f32s(a, b, lanes);
                }
                *sum += simd.reduce_sum_f32s(lanes);
            }
        }
    }
}
