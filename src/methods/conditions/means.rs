//! Moderated t-tests of what has one value for each replicate: a group's share of the spots, or a mean score.

use std::f64::consts::LN_2;

use super::fit::{Fitter, Model};
use super::moderation::{Evidence, moderated_tests};
use super::{Contrast, Replicate, Sums};
use crate::core::Difference;

fn spots_of(model: &Model, replicates: &[Replicate], spots: &[usize]) -> Vec<f64> {
    let total =
        |&replicate: &usize| replicates[replicate].slices.iter().map(|&slice| spots[slice]).sum::<usize>() as f64;
    model.replicates.iter().map(total).collect()
}

/// `logs` are to base 2.
fn evidence<'a>(feature: usize, model: &'a Model, logs: &[f64], least_variance: f64) -> Evidence<'a> {
    let [log2_fold_change, explained, left] = Fitter::default().fit_values(model, logs);
    let freedom = model.freedom();
    Evidence { feature, model, log2_fold_change, explained, left, freedom, least_variance, abundance: 0.0 }
}

/// Tests the logarithm of each group's share of a replicate's spots, much as propeller does (Phipson et al. 2022).
/// `groups` has each group's spots in each slice.
pub fn test_shares(contrast: &Contrast, replicates: &[Replicate], groups: &[Vec<usize>]) -> Option<Vec<Difference>> {
    let all: Vec<usize> = (0..groups.first()?.len()).map(|slice| groups.iter().map(|own| own[slice]).sum()).collect();
    let model = contrast.model(|slice| all[slice], 1)?;
    let totals = spots_of(&model, replicates, &all);
    let mean_total = totals.iter().sum::<f64>() / totals.len() as f64;
    let of_group = |(group, spots): (usize, &Vec<usize>)| {
        let shares = spots_of(&model, replicates, spots).into_iter().zip(&totals).map(|(own, total)| own / total);
        let usual = shares.clone().sum::<f64>() / totals.len() as f64;
        // Half a spot of the mean replicate, so that all that lack the group agree, whatever their size.
        let logs: Vec<f64> = shares.map(|share| (share + 0.5 / mean_total).log2()).collect();
        let binomial = (1.0 - usual) / (usual * mean_total * LN_2 * LN_2);
        (usual > 0.0).then(|| evidence(group, &model, &logs, binomial.max(1e-12)))
    };
    Some(moderated_tests(&groups.iter().enumerate().filter_map(of_group).collect::<Vec<_>>()))
}

/// Tests the means of deviations, each of which is a spot's observed over its expected counts, less 1.
pub fn test_means(
    contrast: &Contrast,
    replicates: &[Replicate],
    sums: &Sums,
    fewest_spots: usize,
) -> Option<Vec<Difference>> {
    /// The correction for bias may take a ratio to zero or below.
    const LEAST_RATIO: f64 = 0.01;
    let model = contrast.model(|slice| sums.spots[slice], fewest_spots)?;
    let spots = spots_of(&model, replicates, &sums.spots);
    let of_feature = |feature: usize| {
        let means = model.replicates.iter().zip(&spots).map(|(&own, spots)| sums.totals[own][feature] / spots);
        let logs: Vec<f64> = means.map(|mean| (1.0 + mean).max(LEAST_RATIO).log2()).collect();
        logs.iter().any(|&log| log != logs[0]).then(|| evidence(feature, &model, &logs, 0.0))
    };
    Some(moderated_tests(&(0..sums.totals[0].len()).filter_map(of_feature).collect::<Vec<_>>()))
}
