//! Means over a graph's neighbours.

use ndarray::Array2;

use super::by_row::{add_row, change_rows, from_rows, row_of};
use crate::core::Graph;

/// `smooth` iterates until its error has shrunk this much.
const ACCURACY: f64 = 300.0;

/// A graph whose links go both ways.
pub struct Smoother {
    /// Without self-loops.
    others: Graph,
}

impl Smoother {
    pub fn new(graph: &Graph) -> Self {
        Self { others: graph.symmetric_where(|row, other| row != other) }
    }

    /// The links between some ascending rows, which are numbered afresh.
    pub fn among(&self, rows: &[usize]) -> Self {
        Self { others: self.others.among(rows) }
    }

    /// Each link counts once in each direction.
    pub fn links(&self) -> usize {
        self.others.neighbours.len()
    }

    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.others.edges()
    }

    /// The mean over each spot's neighbours, or zeros if it has none.
    pub fn around(&self, values: &Array2<f32>) -> Array2<f32> {
        from_rows(
            values.dim(),
            #[inline(always)]
            |row, mean| self.add_mean(mean, 1.0, values, row),
        )
    }

    /// Solves z = (values + reach * around(z)) / (1 + reach). That is a mean over random walks of `reach` steps
    /// on average. A spot without neighbours keeps its values.
    pub fn smooth(&self, values: &Array2<f32>, reach: f64) -> Array2<f32> {
        let mut current = values.clone();
        if reach <= 0.0 {
            return current;
        }
        // Chebyshev's acceleration needs no sums over the spots, and about the root of the plain iteration's steps.
        let borrowed = reach / (1.0 + reach);
        let steps = (ACCURACY.acosh() / borrowed.recip().acosh()).ceil() as usize;
        let (mut previous, mut gain) = (values.clone(), 1.0);
        for step in 0..steps {
            change_rows(
                &mut previous,
                #[inline(always)]
                |row, next| {
                    if !self.others.row(row).is_empty() {
                        let (old, own) = ((1.0 - gain) as f32, (gain * (1.0 - borrowed)) as f32);
                        for (next, value) in next.iter_mut().zip(row_of(values, row)) {
                            *next = old * *next + own * value;
                        }
                        self.add_mean(next, (gain * borrowed) as f32, &current, row);
                    }
                },
            );
            std::mem::swap(&mut previous, &mut current);
            gain = 1.0 / (1.0 - borrowed * borrowed * if step == 0 { 0.5 } else { gain / 4.0 });
        }
        current
    }

    #[inline(always)]
    fn add_mean(&self, sum: &mut [f32], factor: f32, values: &Array2<f32>, row: usize) {
        let others = self.others.row(row);
        let share = factor / others.len() as f32;
        for &other in others {
            add_row(sum, share, row_of(values, other as usize));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::{grid, largest_gap, noise};

    #[test]
    fn smoothing_solves_its_equation() {
        let (smoother, values) = (Smoother::new(&grid(20)), noise((400, 3), 0));
        for reach in [0.1, 1.0, 8.0, 60.0] {
            let smoothed = smoother.smooth(&values, reach.into());
            let wanted = (&values + &(smoother.around(&smoothed) * reach)) / (1.0 + reach);
            assert!(largest_gap(&smoothed, &wanted) < 0.03, "{reach}");
        }
    }

    #[test]
    fn a_spot_without_neighbours_keeps_its_values() {
        let (smoother, values) = (Smoother::new(&Graph::from_rows([vec![1], vec![], vec![2]])), noise((3, 2), 0));
        let smoothed = smoother.smooth(&values, 2.0);
        assert_eq!(smoothed.row(2), values.row(2));
        assert_ne!(smoothed.row(1), values.row(1));
        assert_eq!(smoother.around(&values).row(2).sum(), 0.0);
    }
}
