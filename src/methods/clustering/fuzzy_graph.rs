//! UMAP's weighted neighbour graph (McInnes et al. 2018), which Scanpy clusters.

use crate::core::Csr;
use crate::numerics::nearest::Neighbours;
use crate::numerics::simd::{exp, sum_pairs, vectorised};

/// The symmetric graph over each spot's `others` nearest in `nearest`. Scanpy's `n_neighbors` is one more.
pub fn fuzzy_graph(nearest: &Neighbours, others: usize) -> Csr<f32> {
    let spots = nearest.graph.rows();
    let outward = fuzzy_unions(spots, |spot, edges| {
        let distances = &nearest.distances[nearest.graph.edges_of(spot)];
        let weights = memberships(&distances[..others.min(distances.len())]);
        edges.extend(nearest.graph.row(spot).iter().copied().zip(weights).filter(|&(_, weight)| weight > 0.0));
    });
    let inward = outward.transposed();
    fuzzy_unions(spots, |spot, edges| {
        edges.extend(outward.entries(spot).chain(inward.entries(spot)).map(|(other, weight)| (other as u32, weight)))
    })
}

/// The graph of the edges that `add_row` lists for each spot. Weights a and b of one edge become a + b - ab.
fn fuzzy_unions(spots: usize, add_row: impl Fn(usize, &mut Vec<(u32, f32)>) + Sync) -> Csr<f32> {
    Csr::by_rows(spots, spots, |spot, edges| {
        add_row(spot, edges);
        edges.sort_by_key(|&(other, _)| other);
        edges.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                kept.1 = kept.1 + next.1 - kept.1 * next.1;
            }
            next.0 == kept.0
        });
    })
}

/// exp(-(distance - nearest) / width), with the width that makes them sum to log2 of the neighbourhood's size.
fn memberships(distances: &[f32]) -> Vec<f32> {
    const TOLERANCE: f32 = 1e-5;
    let size = distances.len() as f32 + 1.0;
    let nearest = distances.iter().copied().find(|&distance| distance > 0.0).unwrap_or(0.0);
    let (mut low, mut high, mut width) = (0.0, f32::INFINITY, 1.0);
    vectorised(
        #[inline(always)]
        || {
            for _ in 0..64 {
                let excess = sum_pairs(distances, distances, |distance, _| exp((nearest - distance).min(0.0) / width))
                    - size.log2();
                if excess.abs() < TOLERANCE {
                    break;
                }
                (low, high) = if excess > 0.0 { (low, width) } else { (width, high) };
                width = if high.is_finite() { 0.5 * (low + high) } else { 2.0 * width };
            }
        },
    );
    let width = width.max(1e-3 * distances.iter().sum::<f32>() / size);
    distances.iter().map(|distance| ((nearest - distance).min(0.0) / width).exp()).collect()
}
