//! Means over a graph's neighbours.

use std::borrow::Cow;

use ndarray::Array2;
use rayon::prelude::*;

use super::by_row::{add_row, from_rows, mean_of_rows, row_of};
use super::dense::sum_in_order;
use crate::core::Graph;

const BLOCK_ROWS: usize = 2048;

/// A graph whose links go both ways.
#[derive(Clone)]
pub struct Smoother {
    /// Without self-loops.
    others: Graph,
}

impl Smoother {
    pub fn new(graph: &Graph) -> Self {
        Self { others: graph.symmetric_where(|row, other| row != other) }
    }

    pub fn has_links(&self) -> bool {
        !self.others.neighbours.is_empty()
    }

    /// The mean over each spot and its neighbours, taken `times` times.
    pub fn smooth<'a>(&self, values: &'a Array2<f32>, times: usize) -> Cow<'a, Array2<f32>> {
        (0..times).fold(Cow::Borrowed(values), |values, _| Cow::Owned(self.mean(&values, true)))
    }

    /// One spot's row of a single smoothing.
    pub fn mean_at(&self, values: &Array2<f32>, row: usize) -> Vec<f32> {
        let mut mean = vec![0.0; values.ncols()];
        self.fill_mean(values, row, true, &mut mean);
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
        let within = |rows: &Vec<usize>| {
            let mean = mean_of_rows(values, rows);
            let parts = rows.par_chunks(BLOCK_ROWS).map(|rows| {
                let (mut around, mut sums) = (vec![0.0; mean.len()], vec![0.0; 2]);
                for &row in rows.iter().filter(|&&row| !self.others.row(row).is_empty()) {
                    around.fill(0.0);
                    self.fill_mean(values, row, false, &mut around);
                    for ((own, around), mean) in row_of(values, row).iter().zip(&around).zip(&mean) {
                        sums[0] += f64::from(own - mean) * f64::from(around - mean);
                        sums[1] += f64::from(own - mean).powi(2);
                    }
                }
                sums
            });
            let [shared, total] = sum_in_order(parts.collect())[..] else { return None };
            (total > 0.0).then_some(shared / total)
        };
        sets.par_iter().map(within).collect()
    }

    fn mean(&self, values: &Array2<f32>, with_self: bool) -> Array2<f32> {
        from_rows(
            values.dim(),
            #[inline(always)]
            |row, mean| self.fill_mean(values, row, with_self, mean),
        )
    }

    /// `mean` starts as zeros.
    #[inline(always)]
    fn fill_mean(&self, values: &Array2<f32>, row: usize, with_self: bool, mean: &mut [f32]) {
        let others = self.others.row(row);
        let counts_self = with_self || others.is_empty();
        if counts_self {
            mean.copy_from_slice(row_of(values, row));
        }
        for &other in others {
            add_row(mean, 1.0, row_of(values, other as usize));
        }
        let share = 1.0 / (others.len() + usize::from(counts_self)) as f32;
        mean.iter_mut().for_each(|sum| *sum *= share);
    }
}
