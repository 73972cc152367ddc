//! Small simulated tissue for unit tests, here and in the networks' package.

use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::random::stream;
use crate::core::{Graph, Position, Spots};

/// A square of spots, row by row, each linked to itself and the 8 around it.
pub fn grid(side: usize) -> Graph {
    let beside = |place: usize| place.saturating_sub(1)..side.min(place + 2);
    Graph::from_rows((0..side * side).map(|spot| {
        let rows = beside(spot / side);
        rows.flat_map(|row| beside(spot % side).map(move |column| (row * side + column) as u32)).collect::<Vec<_>>()
    }))
}

/// Each spot's band, for `count` bands across a square.
pub fn bands(side: usize, count: usize) -> Vec<u32> {
    (0..side * side).map(|spot| (spot / side * count / side) as u32).collect()
}

pub fn noise(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut random = stream(seed, 0);
    Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal))
}

/// Unit noise, with each spot raised by `height` in the column of its kind.
pub fn tissue(kinds: &[u32], width: usize, height: f32, seed: u64) -> Array2<f32> {
    let mut values = noise((kinds.len(), width), seed);
    kinds.iter().enumerate().for_each(|(row, &kind)| values[(row, kind as usize)] += height);
    values
}

pub fn largest_gap(left: &Array2<f32>, right: &Array2<f32>) -> f32 {
    (left - right).iter().fold(0.0, |largest, gap| largest.max(gap.abs()))
}

/// The share of the spots whose cluster's commonest kind is their own.
pub fn purity(clusters: &[u32], kinds: &[u32]) -> f64 {
    let mut pairs: Vec<(u32, u32)> = clusters.iter().copied().zip(kinds.iter().copied()).collect();
    pairs.sort_unstable();
    let commonest = |cluster: &[(u32, u32)]| cluster.chunk_by(PartialEq::eq).map(<[_]>::len).max().unwrap();
    pairs.chunk_by(|a, b| a.0 == b.0).map(commonest).sum::<usize>() as f64 / kinds.len() as f64
}

pub fn random_matrix(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let random = &mut stream(seed, 0);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

/// Slices of these sizes, with positions if there are any.
pub fn spots_of(sizes: &[usize], positions: &[Position]) -> Spots {
    let mut spots = Spots::default();
    for (slice, &size) in sizes.iter().enumerate() {
        for _ in 0..size {
            spots.push(&format!("slice{slice}"), &spots.len().to_string(), positions.get(spots.len()).copied());
        }
    }
    spots
}

pub fn square_grid(side: usize) -> Vec<Position> {
    (0..side * side).map(|spot| [(spot % side) as f64, (spot / side) as f64]).collect()
}

/// The largest difference, as a share of the largest expected value.
#[track_caller]
pub fn assert_close(what: &str, actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(0f32, |largest, value| largest.max(value.abs()));
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() <= tolerance * scale,
            "{what}: {actual} against {expected}, on a scale of {scale}"
        );
    }
}
