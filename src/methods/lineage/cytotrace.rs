//! CytoTRACE (Gulati et al. 2020) as CellRank's kernel computes it: less mature spots express more genes.

use anyhow::Result;
use rayon::prelude::*;

use super::richness::{Richness, Visit};
use crate::core::{Csr, Graph};

/// Scores are smoothed over this many spots, each one's own included.
pub const SMOOTHED_SPOTS: usize = 30;
const GENES: usize = 200;
/// A spot keeps this share of its edges, up to this many, whichever way they run.
const FREE_SHARE: f64 = 0.3;
const MOST_FREE: usize = 30;

/// Each spot's score. `each_block` goes through all spots once for each call.
pub fn cytotrace(
    genes: usize,
    richness: &Richness,
    neighbours: &Graph,
    each_block: impl Fn(Visit<'_>) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut correlations = GeneCorrelations::new(genes);
    each_block(&mut |_, block| correlations.add(block, richness))?;
    let mut potency = correlations.best(neighbours.rows());
    each_block(&mut |rows, block| potency.add(rows, &richness.values(block)))?;
    Ok(potency.scores(neighbours))
}

/// A first pass over the values: how each gene follows the number of genes that a spot has.
struct GeneCorrelations {
    /// The spots, and the sum and the squares of their numbers.
    spots: [f64; 3],
    /// Each gene's sum, squares, and products with those numbers.
    genes: Vec<[f64; 3]>,
}

impl GeneCorrelations {
    fn new(genes: usize) -> Self {
        Self { spots: [0.0; 3], genes: vec![[0.0; 3]; genes] }
    }

    fn add(&mut self, block: &Csr<f32>, richness: &Richness) {
        let values = richness.values(block);
        let numbers: Vec<_> = (0..block.rows()).into_par_iter().map(|row| richness.of(block, row)).collect();
        for (row, number) in numbers.into_iter().enumerate().filter_map(|(row, number)| Some((row, number?))) {
            self.spots = [self.spots[0] + 1.0, self.spots[1] + number, self.spots[2] + number * number];
            for (gene, value) in values.entries(row) {
                let ([sum, squares, products], value) = (&mut self.genes[gene], f64::from(value));
                (*sum, *squares, *products) = (*sum + value, *squares + value * value, *products + value * number);
            }
        }
    }

    fn best(&self, spots: usize) -> Potency {
        let [count, numbers, _] = self.spots;
        // Up to a factor that all genes share.
        let correlation = |&[sum, squares, products]: &[f64; 3]| {
            (products - sum * numbers / count) / (squares - sum * sum / count).sqrt()
        };
        let mut ranked: Vec<(f64, usize)> =
            self.genes.iter().map(correlation).zip(0..).filter(|(own, _)| own.is_finite()).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut is_chosen = vec![false; self.genes.len()];
        ranked.iter().take(GENES).for_each(|&(_, gene)| is_chosen[gene] = true);
        Potency { is_chosen, sums: vec![0.0; spots] }
    }
}

/// A second pass: each spot's sum over the genes that follow it best.
struct Potency {
    is_chosen: Vec<bool>,
    sums: Vec<f64>,
}

impl Potency {
    fn add(&mut self, rows: &[usize], values: &Csr<f32>) {
        for (own, &row) in rows.iter().enumerate() {
            self.sums[row] =
                values.entries(own).filter(|&(gene, _)| self.is_chosen[gene]).map(|(_, value)| f64::from(value)).sum();
        }
    }

    /// Averaged over each spot and its neighbours, and rescaled to run from 0 to 1.
    fn scores(&self, neighbours: &Graph) -> Vec<f64> {
        let mean = |row: usize| {
            neighbours.row(row).iter().fold(self.sums[row], |sum, &other| sum + self.sums[other as usize])
                / (1 + neighbours.row(row).len()) as f64
        };
        let means: Vec<f64> = (0..self.sums.len()).into_par_iter().map(mean).collect();
        let (least, most) = (
            means.iter().copied().fold(f64::INFINITY, f64::min),
            means.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        );
        means.into_iter().map(|mean| (mean - least) / (most - least).max(f64::MIN_POSITIVE)).collect()
    }
}

/// Each spot keeps its strongest edges, and of the others those that run forward in time. Rows sum to 1.
pub fn transitions(graph: &Csr<f32>, pseudotime: &[f64]) -> Csr<f32> {
    Csr::by_rows(graph.rows(), graph.columns, |row, edges| {
        edges.extend(graph.entries(row).map(|(other, weight)| (other as u32, weight)));
        edges.sort_by(|a, b| b.1.total_cmp(&a.1));
        // METHOD: at least one, so that a spot with few edges cannot be left with none.
        let (free, mut place) = (((FREE_SHARE * edges.len() as f64) as usize).clamp(1, MOST_FREE), 0);
        edges.retain(|&(other, _)| {
            place += 1;
            place <= free || pseudotime[other as usize] >= pseudotime[row]
        });
        edges.sort_unstable_by_key(|&(other, _)| other);
        let total: f32 = edges.iter().map(|(_, weight)| weight).sum();
        edges.iter_mut().for_each(|(_, weight)| *weight /= total);
    })
}
