//! Means over a graph's neighbours.

use std::borrow::Cow;

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::dense::{array, flat};
use super::simd::vectorised;
use crate::core::Graph;

const BLOCK_ROWS: usize = 512;

/// A graph whose links go both ways.
#[derive(Clone)]
pub struct Smoother {
    /// Without self-loops.
    others: Graph,
}

impl Smoother {
    pub fn new(graph: &Graph) -> Self {
        let both = graph.symmetric();
        let others =
            |row: usize| both.row(row).iter().copied().filter(|&other| other as usize != row).collect::<Vec<_>>();
        Self { others: Graph::from_rows((0..both.rows()).map(others)) }
    }

    /// The mean over each spot and its neighbours, taken `times` times.
    pub fn smooth<'a>(&self, values: &'a Array2<f32>, times: usize) -> Cow<'a, Array2<f32>> {
        (0..times).fold(Cow::Borrowed(values), |values, _| Cow::Owned(self.mean(&values, true)))
    }

    /// One spot's row of a single smoothing.
    pub fn mean_at(&self, values: &Array2<f32>, row: usize) -> Vec<f32> {
        let mut mean = vec![0.0; values.ncols()];
        self.fill_mean(flat(values), row, true, &mut mean);
        mean
    }

    /// The mean over each spot's neighbours alone. A spot that has none keeps its values.
    pub fn around(&self, values: &Array2<f32>) -> Array2<f32> {
        self.mean(values, false)
    }

    /// How much of the variance a spot shares with its neighbours: about 0 for noise, and 1 for a smooth pattern.
    pub fn coherence(&self, values: &Array2<f32>) -> f64 {
        self.coherences(values, &[(0..values.nrows()).collect()])[0].unwrap_or(0.0)
    }

    /// The same within each set of rows, if it has links.
    pub fn coherences(&self, values: &Array2<f32>, sets: &[Vec<usize>]) -> Vec<Option<f64>> {
        let around = self.around(values);
        let within = |rows: &Vec<usize>| {
            let (mean, mut shared, mut total) = (values.select(Axis(0), rows).mean_axis(Axis(0))?, 0.0, 0.0);
            for &row in rows.iter().filter(|&&row| !self.others.row(row).is_empty()) {
                for ((own, around), mean) in values.row(row).iter().zip(around.row(row)).zip(&mean) {
                    shared += f64::from(own - mean) * f64::from(around - mean);
                    total += f64::from(own - mean).powi(2);
                }
            }
            (total > 0.0).then_some(shared / total)
        };
        sets.iter().map(within).collect()
    }

    fn mean(&self, values: &Array2<f32>, with_self: bool) -> Array2<f32> {
        let (width, values) = (values.ncols(), flat(values));
        let mut means = vec![0.0; values.len()];
        means.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, means)| {
            vectorised(
                #[inline(always)]
                || {
                    for (mean, row) in means.chunks_exact_mut(width).zip(block * BLOCK_ROWS..) {
                        self.fill_mean(values, row, with_self, mean);
                    }
                },
            );
        });
        array(means, width)
    }

    /// `mean` starts as zeros.
    #[inline(always)]
    fn fill_mean(&self, values: &[f32], row: usize, with_self: bool, mean: &mut [f32]) {
        let (others, width) = (self.others.row(row), mean.len());
        let counts_self = with_self || others.is_empty();
        if counts_self {
            mean.copy_from_slice(&values[row * width..][..width]);
        }
        for &other in others {
            mean.iter_mut().zip(&values[other as usize * width..][..width]).for_each(|(sum, value)| *sum += value);
        }
        let share = 1.0 / (others.len() + usize::from(counts_self)) as f32;
        mean.iter_mut().for_each(|sum| *sum *= share);
    }
}
