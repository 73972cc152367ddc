//! A block of spots' log-odds for each component of a mixture, and the shares that follow from them.

use faer::MatRef;

use crate::numerics::dense::{product, rows, rows_mut};
use crate::numerics::simd::{exp, ln, vectorised};

/// Below this a share vanishes beside 1, and would only slow the products as a denormal.
const NEGLIGIBLE: f32 = -40.0;

/// A row per component, so that every loop runs along the spots and vectorises.
pub struct Odds {
    values: Vec<f64>,
    spots: usize,
}

impl Odds {
    /// `linear` has a column per component.
    pub fn new(points: MatRef<'_, f64>, linear: MatRef<'_, f64>) -> Self {
        let (spots, mut values) = (points.nrows(), vec![0.0; points.nrows() * linear.ncols()]);
        product(rows_mut(&mut values, spots), linear.transpose(), points.transpose());
        Self { values, spots }
    }

    pub fn matrix(&self) -> MatRef<'_, f64> {
        rows(&self.values, self.spots)
    }

    /// Adds the prior's log-odds, given the neighbours' shares spot by spot. Returns the sum of the logs of their sums.
    pub fn add_prior(&mut self, strength: f32, around: &[f32], weights: &[f64]) -> f64 {
        let (mut gains, mut totals) = (vec![0.0; self.spots], vec![0.0; self.spots]);
        vectorised(
            #[inline(always)]
            || {
                for (component, (odds, &weight)) in self.values.chunks_exact_mut(self.spots).zip(weights).enumerate() {
                    for (gain, shares) in gains.iter_mut().zip(around.chunks_exact(weights.len())) {
                        *gain = strength * shares[component];
                    }
                    for ((odds, total), &gain) in odds.iter_mut().zip(&mut totals).zip(&gains) {
                        *odds += f64::from(gain);
                        *total += weight as f32 * exp(gain);
                    }
                }
                sum_of_logs(&mut totals)
            },
        )
    }

    /// Turns the log-odds into shares, and gives each spot its likeliest component and that one's share.
    /// Returns the sum of the logs of the odds' sums.
    pub fn normalise(&mut self, likeliest: &mut [u32], confidences: &mut [f32]) -> f64 {
        let (mut largest, mut totals) = (vec![f64::NEG_INFINITY; self.spots], vec![0.0; self.spots]);
        vectorised(
            #[inline(always)]
            || {
                for (odds, component) in self.values.chunks_exact(self.spots).zip(0..) {
                    for ((largest, likeliest), &odds) in largest.iter_mut().zip(likeliest.iter_mut()).zip(odds) {
                        (*largest, *likeliest) =
                            if odds > *largest { (odds, component) } else { (*largest, *likeliest) };
                    }
                }
                for odds in self.values.chunks_exact_mut(self.spots) {
                    for ((odds, total), largest) in odds.iter_mut().zip(&mut totals).zip(&largest) {
                        let gap = (*odds - largest) as f32;
                        let share = exp(gap) * f32::from(gap >= NEGLIGIBLE);
                        (*odds, *total) = (f64::from(share), *total + f64::from(share));
                    }
                }
                for shares in self.values.chunks_exact_mut(self.spots) {
                    for (share, total) in shares.iter_mut().zip(&totals) {
                        *share /= total;
                    }
                }
                let mut totals: Vec<f32> = totals.iter().map(|&total| total as f32).collect();
                for (confidence, total) in confidences.iter_mut().zip(&totals) {
                    *confidence = 1.0 / total;
                }
                largest.iter().sum::<f64>() + sum_of_logs(&mut totals)
            },
        )
    }

    pub fn copy_by_spot(&self, out: &mut [f32]) {
        let components = self.values.len() / self.spots;
        for (component, shares) in self.values.chunks_exact(self.spots).enumerate() {
            out.chunks_exact_mut(components).zip(shares).for_each(|(out, &share)| out[component] = share as f32);
        }
    }
}

#[inline(always)]
fn sum_of_logs(values: &mut [f32]) -> f64 {
    for value in values.iter_mut() {
        *value = ln(*value);
    }
    values.iter().copied().map(f64::from).sum()
}
