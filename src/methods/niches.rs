//! Small clusters of an embedding, several to a domain, within which conditions can be compared before there are domains.

use ndarray::{Array1, Array2, Axis};

use crate::core::Labels;
use crate::numerics::dense::{array, flat};
use crate::numerics::kmeans::{kmeans, kmeans_from};
use crate::numerics::random::{sample_rows, stream};

pub const MOST_NICHES: usize = 32;
const FEWEST_SPOTS: usize = 40;
const FITTED_SPOTS: usize = 20_000;
const ROUNDS: usize = 50;
/// Two niches are near if their squared distance is under this share of the variance between all niches.
const NEAR: f32 = 0.3;
/// They follow the slices from this mean square contingency on, above what chance gives.
const BY_SLICE: f32 = 0.05;

pub struct Niches {
    /// A row for each niche.
    pub centres: Array2<f32>,
    /// Each spot's niche.
    pub codes: Vec<u32>,
}

impl Niches {
    pub fn new(embedding: &Array2<f32>, seed: u64) -> Self {
        let ((spots, width), random) = (embedding.dim(), &mut stream(seed, 0));
        let (sample, count) =
            (sample_rows(embedding, FITTED_SPOTS, random), (spots / FEWEST_SPOTS).clamp(1, MOST_NICHES));
        let (centres, codes) =
            kmeans_from(flat(embedding), width, kmeans(flat(&sample), width, count, ROUNDS, random).0, 0);
        Self { centres: array(centres, width), codes }
    }

    pub fn count(&self) -> usize {
        self.centres.nrows()
    }

    /// Joins near niches that part the slices of one condition, as a batch effect that is left makes them do.
    /// `slices` has each spot's slice, and `conditions` each slice's condition.
    pub fn joined_across(&self, slices: &[u32], conditions: &Labels) -> Self {
        let mut sizes = Array2::<f32>::zeros((self.count(), conditions.codes.len()));
        self.codes.iter().zip(slices).for_each(|(&niche, &slice)| sizes[(niche as usize, slice as usize)] += 1.0);
        let shares = sizes.sum_axis(Axis(1)) / slices.len() as f32;
        let variance = shares.dot(&(&self.centres - shares.dot(&self.centres)).pow2()).sum();
        let (mut centres, mut homes) = (self.centres.clone(), (0..self.count()).collect::<Vec<_>>());
        loop {
            let pairs = (0..self.count()).flat_map(|first| (0..first).map(move |second| [first, second]));
            let apart = pairs.map(|pair| (pair, (&centres.row(pair[0]) - &centres.row(pair[1])).pow2().sum()));
            let joinable = apart.filter(|&(pair, square)| {
                square < NEAR * variance && contingency(&sizes.select(Axis(0), &pair), conditions) > BY_SLICE
            });
            let Some(([gone, kept], _)) = joinable.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let both = sizes.select(Axis(0), &[gone, kept]);
            let centre = (both.sum_axis(Axis(1)) / both.sum()).dot(&centres.select(Axis(0), &[gone, kept]));
            centres.row_mut(kept).assign(&centre);
            sizes.row_mut(kept).assign(&both.sum_axis(Axis(0)));
            sizes.row_mut(gone).fill(0.0);
            homes.iter_mut().filter(|home| **home == gone).for_each(|home| *home = kept);
        }
        Self { centres, codes: self.codes.iter().map(|&niche| homes[niche as usize] as u32).collect() }
    }
}

/// Pearson's chi-squared of two niches by the slices, within each condition, less its degrees of freedom, per spot.
fn contingency(sizes: &Array2<f32>, conditions: &Labels) -> f32 {
    let of_condition = |condition: u32| {
        let own: Vec<usize> = conditions.known().filter(|own| own.1 == condition).map(|(slice, _)| slice).collect();
        let table = sizes.select(Axis(1), &own);
        let margins: [Array1<f32>; 2] = [1, 0].map(|axis| table.sum_axis(Axis(axis)));
        let term = |((niche, slice), &size): ((usize, usize), &f32)| {
            let expected = margins[0][niche] * margins[1][slice] / margins[0].sum();
            if expected > 0.0 { (size - expected).powi(2) / expected } else { 0.0 }
        };
        table.indexed_iter().map(term).sum::<f32>() - (own.len() - 1) as f32
    };
    (0..conditions.names.len() as u32).map(of_condition).sum::<f32>() / sizes.sum().max(1.0)
}
