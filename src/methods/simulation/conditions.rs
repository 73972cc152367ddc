//! A simulated study with a design: subjects that vary, features that differ in one domain, and a domain that grows.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Binomial;

use super::cell_types::normal;
use super::{CellPool, Purpose, SimulatedSpot};
use crate::core::Csr;

/// The domain in which the features differ. Every scenario has it.
pub const DIFFERING_DOMAIN: usize = 2;

/// Slices are numbered by condition, then by subject, then by section. Condition 0 is the control.
#[derive(Clone, Copy)]
pub struct SimulatedDesign {
    pub conditions: usize,
    /// Of each condition.
    pub subjects: usize,
    /// Of each subject.
    pub sections: usize,
    /// The spread between subjects of the logarithm of each feature's rate, and of the growing domain's area.
    pub subject_effect: f64,
    pub fold_change: f64,
    pub growth: f64,
    pub seed: u64,
}

/// A feature that one condition has more or less of than the others have.
pub struct PlantedDifference {
    pub feature: usize,
    pub condition: usize,
    pub is_up: bool,
}

impl SimulatedDesign {
    pub fn slices(&self) -> usize {
        self.conditions * self.subjects * self.sections
    }

    pub fn subject_of(&self, slice: usize) -> usize {
        slice / self.sections
    }

    pub fn condition_of(&self, slice: usize) -> usize {
        self.subject_of(slice) / self.subjects
    }

    /// The subject's factor on the area of the growing domain, and those on the features' rates.
    pub fn factors(&self, slice: usize, features: usize) -> (f64, Vec<f32>) {
        let random = &mut Purpose::Subject.stream(self.seed, self.subject_of(slice), 0);
        let mut draw = || (self.subject_effect as f32 * normal(random)).exp();
        let growth = if self.condition_of(slice) > 0 { self.growth } else { 1.0 };
        (growth * f64::from(draw()), (0..features).map(|_| draw()).collect())
    }

    /// `count` features for each condition but the control, half of them up. They are drawn from the half of the
    /// features with the most counts in the differing domain's cells, since no test could find the others.
    pub fn plant(&self, count: usize, totals: &[f64]) -> Vec<PlantedDifference> {
        let mut features: Vec<usize> = (0..totals.len()).collect();
        features.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        features.truncate(totals.len() / 2);
        features.shuffle(&mut Purpose::Differences.stream(self.seed, 0, 0));
        let planted =
            |(place, feature)| PlantedDifference { feature, condition: 1 + place / count, is_up: place % 2 == 0 };
        features.into_iter().take(count * (self.conditions - 1)).enumerate().map(planted).collect()
    }

    /// Thins the planted features in the differing domain, on the side that is to have less. That keeps counts Poisson.
    pub fn apply(
        &self,
        planted: &[PlantedDifference],
        slice: usize,
        spots: &[SimulatedSpot],
        counts: &Csr<u32>,
    ) -> Csr<u32> {
        let mut is_thinned = vec![false; counts.columns];
        for own in planted {
            is_thinned[own.feature] = own.is_up != (own.condition == self.condition_of(slice));
        }
        Csr::by_rows(counts.rows(), counts.columns, |row, entries| {
            let random = &mut Purpose::Differences.stream(self.seed, slice + 1, spots[row].number);
            for (feature, mut count) in counts.entries(row) {
                if is_thinned[feature] && spots[row].domain == DIFFERING_DOMAIN {
                    count = Binomial::new(count.into(), 1.0 / self.fold_change)
                        .map_or(count, |own| random.sample(own) as u32);
                }
                entries.extend((count > 0).then_some((feature as u32, count)));
            }
        })
    }
}

impl CellPool {
    /// Each feature's counts in these cells.
    pub fn totals(&self, cells: std::ops::Range<usize>, features: usize) -> Vec<f64> {
        let mut totals = vec![0.0; features];
        for cell in &self.0[cells] {
            cell.iter().fold(0, |before, &(feature, total)| {
                totals[feature as usize] += f64::from(total - before);
                total
            });
        }
        totals
    }
}
