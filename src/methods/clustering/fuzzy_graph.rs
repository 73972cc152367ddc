//! UMAP's weighted neighbour graph (McInnes et al. 2018), which Scanpy clusters.

use rayon::prelude::*;

use crate::core::Csr;
use crate::numerics::nearest::Neighbours;

/// The symmetric graph over each spot's `others` nearest in `nearest`. Scanpy's `n_neighbors` is one more.
pub fn fuzzy_graph(nearest: &Neighbours, others: usize) -> Csr<f32> {
    let spots = nearest.graph.rows();
    let directed: Vec<Vec<(u32, f32)>> = (0..spots)
        .into_par_iter()
        .map(|spot| {
            let distances = &nearest.distances[nearest.graph.edges_of(spot)];
            let weights = memberships(&distances[..others.min(distances.len())]);
            nearest.graph.row(spot).iter().copied().zip(weights).filter(|&(_, weight)| weight > 0.0).collect()
        })
        .collect();
    let mut both = directed.clone();
    for (edges, spot) in directed.iter().zip(0..) {
        edges.iter().for_each(|&(other, weight)| both[other as usize].push((spot, weight)));
    }
    both.par_iter_mut().for_each(|edges| edges.sort_by_key(|&(other, _)| other));
    let mut graph = Csr::new(spots);
    for edges in both {
        for same in edges.chunk_by(|a, b| a.0 == b.0) {
            graph.indices.push(same[0].0);
            graph.values.push(same.iter().fold(0.0, |union, &(_, weight)| union + weight - union * weight));
        }
        graph.offsets.push(graph.indices.len());
    }
    graph
}

/// exp(-(distance - nearest) / width), with the width that makes them sum to log2 of the neighbourhood's size.
fn memberships(distances: &[f32]) -> Vec<f32> {
    const TOLERANCE: f32 = 1e-5;
    let size = distances.len() as f32 + 1.0;
    let nearest = distances.iter().copied().find(|&distance| distance > 0.0).unwrap_or(0.0);
    let at = |width: f32| distances.iter().map(move |distance| (-(distance - nearest).max(0.0) / width).exp());
    let (mut low, mut high, mut width) = (0.0, f32::INFINITY, 1.0);
    for _ in 0..64 {
        let excess = at(width).sum::<f32>() - size.log2();
        if excess.abs() < TOLERANCE {
            break;
        }
        (low, high) = if excess > 0.0 { (low, width) } else { (width, high) };
        width = if high.is_finite() { 0.5 * (low + high) } else { 2.0 * width };
    }
    at(width.max(1e-3 * distances.iter().sum::<f32>() / size)).collect()
}
