//! Gives back to adjusted values what differs between conditions, which integration removes with the batch effects.
//!
//! METHOD: ours. In each condition and niche, a feature's adjusted values get one factor, which brings their sum to the
//! one observed. All slices of a condition share it, so what differs between them stays out. The factors are not shrunk:
//! a niche has so many spots that they add little noise, and a weak effect would be the first to go.

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::niches::Niches;
use crate::core::{Csr, Labels};
use crate::numerics::by_row::add_row;
use crate::numerics::dense::{cross, ridge, times};

/// Adjusted values are made about this many at a time.
const BLOCK_VALUES: usize = 1 << 20;
/// So little that it only decides what a design cannot: an effect that could be either is the condition's.
const BATCH_PENALTY: f64 = 0.01;
/// Added to a feature's sums in a slice before their logarithm is taken.
const PRIOR_COUNT: f32 = 0.5;

/// Each slice's condition and batch.
pub struct Slices {
    pub conditions: Labels,
    pub batches: Labels,
}

/// One slice's data, on the scale of its adjusted values.
pub struct Observed {
    /// The spots' rows in the run, and their values.
    pub rows: Vec<usize>,
    pub values: Csr<f32>,
    /// A spot's values are expected to be in proportion to its adjusted values times this.
    pub exposures: Vec<f32>,
    /// For each feature. The others' zeros say nothing.
    pub measured: Vec<bool>,
}

pub struct ConditionFactors<'a> {
    niches: &'a Niches,
    slices: &'a Slices,
    /// For each condition, niches by features.
    factors: Vec<Array2<f32>>,
}

impl<'a> ConditionFactors<'a> {
    /// `adjusted` takes a slice and some rows of the run, and gives their values row by row.
    pub fn new(
        niches: &'a Niches,
        slices: &'a Slices,
        features: usize,
        observed: impl Fn(usize) -> Result<Observed>,
        adjusted: impl Fn(usize, &[usize]) -> Vec<f32> + Sync,
    ) -> Result<Self> {
        let known: Vec<(usize, u32)> = slices.conditions.known().collect();
        let mut factors = vec![Array2::<f32>::zeros((niches.count(), features)); slices.conditions.names.len()];
        let (mut expected, mut totals) = (factors.clone(), [0, 1].map(|_| Array2::zeros((known.len(), features))));
        for (place, &(slice, condition)) in known.iter().enumerate() {
            let sums = niche_sums(niches, &observed(slice)?, |rows| adjusted(slice, rows));
            let [seen, predicted] = sums.each_ref().map(|sums| sums.sum_axis(Axis(0)));
            // The slice's own level is taken out, so that a niche's factor does not depend on which slices hold it.
            let level = Array1::from_shape_fn(features, |feature| ratio(seen[feature], predicted[feature]));
            factors[condition as usize] += &sums[0];
            expected[condition as usize] += &(&sums[1] * &level);
            totals[0].row_mut(place).assign(&seen);
            totals[1].row_mut(place).assign(&predicted);
        }
        let levels = condition_levels(slices, &known, &totals)?;
        for ((factors, expected), levels) in factors.iter_mut().zip(&expected).zip(levels.rows()) {
            factors.zip_mut_with(expected, |seen, &expected| *seen = ratio(*seen, expected));
            *factors *= &levels;
        }
        Ok(Self { niches, slices, factors })
    }

    /// Changes the adjusted values of these rows of the run. A slice without a condition keeps its own.
    pub fn apply(&self, slice: usize, rows: &[usize], values: &mut [f32]) {
        let Some(condition) = self.slices.conditions.codes[slice] else { return };
        let factors = &self.factors[condition as usize];
        for (&row, values) in rows.iter().zip(values.chunks_exact_mut(factors.ncols())) {
            let own = factors.row(self.niches.codes[row] as usize);
            values.iter_mut().zip(own).for_each(|(value, factor)| *value = value.max(0.0) * factor);
        }
    }
}

fn ratio(seen: f32, expected: f32) -> f32 {
    if expected > 1e-12 { seen / expected } else { 1.0 }
}

/// What a slice has in each niche and feature, and what its adjusted values predict for the same total.
fn niche_sums(niches: &Niches, slice: &Observed, adjusted: impl Fn(&[usize]) -> Vec<f32> + Sync) -> [Array2<f32>; 2] {
    let (features, mut members) = (slice.values.columns, vec![Vec::new(); niches.count()]);
    slice.rows.iter().enumerate().for_each(|(own, &row)| members[niches.codes[row] as usize].push(own));
    let of_niche = |members: &Vec<usize>| {
        let [mut seen, mut predicted] = [0, 1].map(|_| vec![0.0; features]);
        for block in members.chunks(BLOCK_VALUES.div_ceil(features)) {
            let mut values = adjusted(&block.iter().map(|&own| slice.rows[own]).collect::<Vec<_>>());
            values.iter_mut().for_each(|value| *value = value.max(0.0));
            for (&own, values) in block.iter().zip(values.chunks_exact(features)) {
                slice.values.entries(own).for_each(|(feature, value)| seen[feature] += value);
                add_row(&mut predicted, slice.exposures[own], values);
            }
        }
        predicted.iter_mut().zip(&slice.measured).for_each(|(sum, &is_measured)| *sum *= f32::from(is_measured));
        [seen, predicted]
    };
    let sums: Vec<[Vec<f32>; 2]> = members.par_iter().map(of_niche).collect();
    let [seen, predicted] =
        [0, 1].map(|kind| Array2::from_shape_fn((sums.len(), features), |(niche, feature)| sums[niche][kind][feature]));
    let [of_seen, of_predicted] =
        [&seen, &predicted].map(|sums| sums.fold(0.0, |sum, &own| sum + f64::from(own)) as f32);
    [seen, predicted * ratio(of_seen, of_predicted)]
}

/// Conditions by features: the mean over a condition's slices of observed over predicted, without the batches' effects.
/// It is relative to all slices' ratio, so that a feature keeps the scale that its method gave it.
fn condition_levels(
    slices: &Slices,
    known: &[(usize, u32)],
    [seen, predicted]: &[Array2<f32>; 2],
) -> Result<Array2<f32>> {
    let (conditions, batches) = (slices.conditions.names.len(), slices.batches.names.len());
    let mut terms = Array2::from_shape_fn((known.len(), conditions + batches), |(place, term)| {
        let (slice, condition) = known[place];
        let batch = slices.batches.codes[slice].map(|batch| conditions + batch as usize);
        f32::from(term == condition as usize || Some(term) == batch)
    });
    let logs = ((seen + PRIOR_COUNT) / (predicted + PRIOR_COUNT)).mapv(f32::ln);
    let penalty = |term| if term < conditions { 0.0 } else { BATCH_PENALTY };
    let effects = ridge(cross(&terms, &terms), &cross(&terms, &logs), penalty)?;
    known.iter().enumerate().for_each(|(place, &(_, condition))| terms[(place, condition as usize)] = 0.0);
    let of_batches = times(&terms, &effects).mapv(f32::exp);
    let [all_seen, all_predicted] = [seen, predicted].map(|totals| totals.sum_axis(Axis(0)));
    Ok(Array2::from_shape_fn((conditions, seen.ncols()), |(condition, feature)| {
        let own = (0..known.len()).filter(|&place| known[place].1 as usize == condition).map(|place| (place, feature));
        let own = own.filter(|&at| predicted[at] > 0.0);
        if own.clone().next().is_none() {
            return 1.0;
        }
        let sum: f32 = own.clone().map(|at| ratio(seen[at], predicted[at]) / of_batches[at]).sum();
        ratio(sum / own.count() as f32, ratio(all_seen[feature], all_predicted[feature]))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each slice has a spot in each of two niches, and its adjusted values are flat. `levels` are the first feature's.
    fn adjusted(conditions: &[Option<&str>], batches: &[Option<&str>], levels: &[[f32; 2]]) -> Vec<[f32; 2]> {
        let niches = Niches { centres: Array2::zeros((2, 1)), codes: [0, 1].repeat(levels.len()) };
        let slices = Slices { conditions: Labels::from_names(conditions), batches: Labels::from_names(batches) };
        let observed = |slice: usize| {
            let values = Csr::from_dense(&[100.0 * levels[slice][0], 1e6, 100.0 * levels[slice][1], 1e6], 2);
            Ok(Observed {
                rows: vec![2 * slice, 2 * slice + 1],
                measured: vec![true; values.columns],
                values,
                exposures: vec![1.0; 2],
            })
        };
        let flat = |_, rows: &[usize]| [1.0, 1e4].repeat(rows.len());
        let factors = ConditionFactors::new(&niches, &slices, 2, observed, flat).unwrap();
        let of_slice = |slice: usize| {
            let (rows, mut values) = ([2 * slice, 2 * slice + 1], flat(slice, &[0, 0]));
            factors.apply(slice, &rows, &mut values);
            [values[0], values[2]]
        };
        (0..levels.len()).map(of_slice).collect()
    }

    #[test]
    fn an_effect_in_one_niche_is_kept_and_the_slices_own_levels_are_not() {
        let conditions = [Some("a"), Some("a"), Some("b"), Some("b"), None];
        let found = adjusted(&conditions, &[None; 5], &[[1.0, 1.0], [3.0, 3.0], [1.0, 4.0], [3.0, 12.0], [9.0, 1.0]]);
        assert!(found[0] == found[1] && found[2] == found[3] && found[4] == [1.0; 2], "{found:?}");
        assert!((found[2][0] / found[0][0] - 1.0).abs() < 0.01 && (found[2][1] / found[0][1] - 4.0).abs() < 0.04);
    }

    #[test]
    fn a_batch_that_most_of_a_condition_is_in_does_not_pass_for_it() {
        let (conditions, batches) =
            (["a", "a", "a", "b", "b", "b"].map(Some), ["x", "x", "y", "x", "y", "y"].map(Some));
        let found = adjusted(&conditions, &batches, &[1.0, 1.0, 5.0, 2.0, 10.0, 10.0].map(|level| [level; 2]));
        assert!((found[3][0] / found[0][0] - 2.0).abs() < 0.05, "{found:?}");
    }
}
