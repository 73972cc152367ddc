//! Each group's share of a feature against the rest's, by a quasi-Poisson score test. O(non-zeros).
//!
//! METHOD: a spot's expected share is the same at any depth. Its expected rank is not, since a shallow spot has more
//! zeros. Nor does it help to rank spots among others of their depth: depth follows anatomy, so those are other tissue.
//! Strata are combined as Mantel and Haenszel (1959) do.

use std::ops::{AddAssign, Range};

use rayon::prelude::*;

use super::contrast::{Contrast, GroupSums, Spot};
use crate::numerics::statistics::Cumulants;

const TASKS: usize = 16;

/// One feature in one group, summed over the strata.
#[derive(Clone, Copy, Default)]
struct Sums {
    cumulants: Cumulants,
    means: [f64; 2],
}

/// Takes the strata one after another, so only one need be in memory.
pub struct ShareSums {
    /// Feature by feature, one for each group.
    sums: Vec<Sums>,
    /// What each group's means are divided by.
    weights: Vec<f64>,
}

/// Some spots of a stratum.
#[derive(Clone, Copy, Default)]
struct Side {
    total: f64,
    squared_totals: f64,
    /// The sum of the spots' steps, and how many spots have one.
    steps: [f64; 2],
}

/// One feature's values in some spots: their sum, and the sums of their sizes, squares, and products with the totals.
type Moments = [f64; 4];

impl ShareSums {
    pub fn new(features: usize, groups: usize) -> Self {
        Self { sums: vec![Sums::default(); features * groups], weights: vec![0.0; groups] }
    }

    /// Each of a stratum's columns is added once, in any ranges. `step` says about what one read adds to a spot's values.
    pub fn add<T: Copy + Sync + Into<f64>>(
        &mut self,
        spots: &[Spot<'_, T>],
        measured: &[&[bool]],
        columns: Range<usize>,
        step: impl Fn(&[T]) -> f64,
    ) {
        let groups = self.weights.len();
        let of_groups = GroupSums::new(spots, groups, measured, |spot| {
            let total = f64::from(spot.total);
            let steps = if spot.values.is_empty() { [0.0; 2] } else { [step(spot.values), 1.0] };
            Side { total, squared_totals: total * total, steps }
        });
        let sides = with_rests(of_groups.of_all());
        if columns.start == 0 {
            for (weight, [own, rest]) in self.weights.iter_mut().zip(&sides) {
                *weight += own.total * rest.total / (own.total + rest.total).max(f64::MIN_POSITIVE);
            }
        }
        let width = columns.len().div_ceil(TASKS).max(1);
        let tasks = self.sums[columns.start * groups..columns.end * groups].par_chunks_mut(width * groups);
        tasks.enumerate().for_each(|(task, sums)| {
            let (first, mut moments) = (columns.start + task * width, vec![Moments::default(); groups * width]);
            for spot in spots {
                let (own, total) = (&mut moments[spot.group as usize * width..][..width], f64::from(spot.total));
                for (column, value) in spot.entries_from(first) {
                    let (Some(own), value) = (own.get_mut(column), value.into()) else { break };
                    *own = plus(*own, [value, value.abs(), value * value, value * total]);
                }
            }
            for (column, sums) in sums.chunks_exact_mut(groups).enumerate() {
                let fewer = of_groups.of_feature(first + column).map(|own| with_rests(&own));
                let of_groups = || moments[column..].iter().step_by(width).copied();
                let all = of_groups().fold(Moments::default(), plus);
                for ((sums, own), sides) in sums.iter_mut().zip(of_groups()).zip(fewer.as_ref().unwrap_or(&sides)) {
                    if all[1] > 0.0 && sides.iter().all(|side| side.total > 0.0) {
                        sums.add([own, plus(all, own.map(|sum| -sum))], sides);
                    }
                }
            }
        });
    }

    /// One for each group.
    pub fn contrasts(&self, column: usize) -> impl Iterator<Item = Contrast> {
        self.sums[column * self.weights.len()..].iter().zip(&self.weights).map(|(sums, weight)| Contrast {
            statistic: sums.cumulants.z(),
            means: sums.means.map(|sum| sum / weight.max(f64::MIN_POSITIVE)),
        })
    }
}

/// Each group's side, and that of the rest.
fn with_rests(groups: &[Side]) -> Vec<[Side; 2]> {
    let all = groups.iter().fold(Side::default(), |all, own| all.plus(own, 1.0));
    groups.iter().map(|own| [*own, all.plus(own, -1.0)]).collect()
}

impl AddAssign for Side {
    fn add_assign(&mut self, other: Self) {
        *self = self.plus(&other, 1.0);
    }
}

impl Side {
    fn plus(self, other: &Self, sign: f64) -> Self {
        Self {
            total: self.total + sign * other.total,
            squared_totals: self.squared_totals + sign * other.squared_totals,
            steps: [0, 1].map(|part| self.steps[part] + sign * other.steps[part]),
        }
    }

    fn step(&self) -> Option<f64> {
        (self.steps[1] > 0.0).then(|| self.steps[0] / self.steps[1])
    }
}

impl Sums {
    /// Adds a stratum. Both pairs are of the group and of the rest.
    fn add(&mut self, moments: [Moments; 2], sides: &[Side; 2]) {
        let ([sum, size, ..], total) = (plus(moments[0], moments[1]), sides[0].total + sides[1].total);
        let (rate, shares) = (sum / total, sides.map(|side| side.total / total));
        let steps = [0, 1].map(|side| sides[side].step().or(sides[1 - side].step()).unwrap_or(1.0));
        // The steps that come together. The larger side's figure holds for both, so that a few spots make no marker.
        let [own, rest] = [0, 1].map(|side| {
            let [_, own_size, squares, products] = moments[side];
            let residuals = squares - 2.0 * rate * products + rate * rate * sides[side].squared_totals;
            residuals / own_size.max(shares[side] * size) / steps[side]
        });
        // A feature that is the same everywhere has only rounding errors, which must not be judged by each other.
        let dispersion = own.max(rest).max(1e-9);
        // How far one such clump moves the excess: up in the group, and down in the rest.
        let [up, down] = [0, 1].map(|side| dispersion * steps[side] * shares[1 - side]);
        let weight = size * shares[0] * shares[1];
        self.cumulants += Cumulants {
            excess: moments[0][0] - shares[0] * sum,
            variance: weight * (up + down),
            skew: weight * (up * up - down * down),
        };
        self.means = [0, 1].map(|side| self.means[side] + shares[1 - side] * moments[side][0]);
    }
}

#[inline]
fn plus(first: Moments, second: Moments) -> Moments {
    std::array::from_fn(|place| first[place] + second[place])
}
