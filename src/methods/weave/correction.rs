//! Each feature's expected count in each spot, free of batch effects and of most noise.
//!
//! METHOD: a feature's share of a spot's counts is regressed on the embedding, with a level for each slice and with
//! deep spots weighing more, as Poisson noise asks. The prediction takes the mean level. Its slopes shrink by as
//! much as noise could explain them (James and Stein), so a feature without a pattern comes out flat.

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::core::{Csr, Spots};
use crate::numerics::by_row::select_rows;
use crate::numerics::dense::{cross, flat, product, ridge, rows, rows_mut, times};
use crate::numerics::statistics::median;

/// Gathers the counts block by block, then predicts block by block.
pub struct Correction<'a> {
    embedding: &'a Array2<f32>,
    /// The embedding less its slice's mean, weighted by depth.
    within: Array2<f32>,
    depths: &'a [f64],
    /// For each feature: its counts times `within`, then their sum, then the sum of count squared over depth.
    sums: Vec<f64>,
}

pub struct Corrected<'a> {
    embedding: &'a Array2<f32>,
    /// Dimensions by features.
    slopes: Array2<f32>,
    levels: Array1<f32>,
}

impl<'a> Correction<'a> {
    pub fn new(spots: &Spots, embedding: &'a Array2<f32>, depths: &'a [f64], features: usize) -> Self {
        let mut within = embedding.clone();
        for rows in spots.rows_by_slice() {
            let mean = weighted_mean(embedding, depths, rows.iter().copied());
            rows.iter().for_each(|&row| within.row_mut(row).scaled_add(-1.0, &mean));
        }
        Self { embedding, within, depths, sums: vec![0.0; features * (embedding.ncols() + 2)] }
    }

    /// `block` has the counts of these rows of the embedding.
    pub fn add(&mut self, spots: &[usize], block: &Csr<f32>) {
        let (width, by_feature) = (self.within.ncols(), block.transposed());
        self.sums.par_chunks_mut(width + 2).enumerate().with_min_len(256).for_each(|(feature, sums)| {
            for (row, count) in by_feature.entries(feature).map(|(row, count)| (spots[row], f64::from(count))) {
                sums.iter_mut()
                    .zip(&flat(&self.within)[row * width..][..width])
                    .for_each(|(sum, &value)| *sum += count * f64::from(value));
                sums[width] += count;
                sums[width + 1] += count * count / self.depths[row].max(1.0);
            }
        });
    }

    /// `shares` has, for each feature, the part of all depth that lies in the slices which measured it. Those stand for the rest.
    pub fn finish(mut self, shares: &[f64]) -> Result<Corrected<'a>> {
        let (spots, width) = self.within.dim();
        for (sums, share) in self.sums.chunks_exact_mut(width + 2).zip(shares).filter(|(_, share)| **share > 0.0) {
            sums.iter_mut().for_each(|sum| *sum /= share);
            // Its noise rises with the square.
            sums[width + 1] /= share;
        }
        let (sums, total) = (rows(&self.sums, width + 2), self.depths.iter().sum::<f64>());
        let weighted = &self.within * &Array2::from_shape_fn((spots, 1), |(row, _)| self.depths[row] as f32);
        let mut slopes =
            ridge(cross(&self.within, &weighted), &sums.subcols(0, width).transpose().to_owned(), |_| 0.0)?;
        let usual_depth = median(self.depths.to_vec()).unwrap_or(1.0);
        for (mut slopes, sums) in slopes.columns_mut().into_iter().zip(sums.row_iter()) {
            let explained: f64 = slopes.iter().zip(sums.iter()).map(|(&slope, sum)| f64::from(slope) * sum).sum();
            let noise = (sums[width + 1] - sums[width].powi(2) / total - explained).max(0.0) / spots as f64;
            slopes *= (usual_depth * (1.0 - width as f64 * noise / explained.max(f64::MIN_POSITIVE)).max(0.0)) as f32;
        }
        let centre = weighted_mean(self.embedding, self.depths, 0..spots).insert_axis(Axis(0));
        let means: Array1<f32> = sums.col(width).iter().map(|sum| (usual_depth * sum / total) as f32).collect();
        Ok(Corrected { embedding: self.embedding, levels: means - times(&centre, &slopes).row(0), slopes })
    }
}

impl Corrected<'_> {
    /// Row by row, as counts in a spot of the median depth.
    pub fn values(&self, spots: &[usize]) -> Vec<f32> {
        let (width, features) = self.slopes.dim();
        let mut values = vec![0.0; spots.len() * features];
        product(
            rows_mut(&mut values, features),
            rows(flat(&select_rows(self.embedding, spots)), width),
            rows(flat(&self.slopes), features),
        );
        for row in values.chunks_exact_mut(features) {
            row.iter_mut().zip(&self.levels).for_each(|(value, level)| *value = (*value + level).max(0.0));
        }
        values
    }
}

fn weighted_mean(points: &Array2<f32>, weights: &[f64], rows: impl Iterator<Item = usize>) -> Array1<f32> {
    let (mut sums, mut total) = (Array1::<f64>::zeros(points.ncols()), f64::MIN_POSITIVE);
    for row in rows {
        sums.zip_mut_with(&points.row(row), |sum, &value| *sum += weights[row] * f64::from(value));
        total += weights[row];
    }
    sums.mapv(|sum| (sum / total) as f32)
}
