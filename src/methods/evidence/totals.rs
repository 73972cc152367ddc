//! Slices compared by their features' totals. Within a tissue those agree closely, but never as closely as copies do.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use statrs::function::gamma::gamma_lr;

use super::{SURE, Strength};
use crate::numerics::random::is_sampled;
use crate::numerics::statistics::correlation;

/// Every pair of slices is compared, on about this many features at most.
const COMPARED_FEATURES: usize = 4000;
const FEWEST_FEATURES: usize = 20;
/// Correlations of log totals. Tumours of different patients reach 0.75, cortex and tumour 0.3, shuffled names 0.
const SAME_TISSUE: f64 = 0.6;
const SAME_NAMES: f64 = 0.2;
/// Real features' totals differ more than this, as the deviation of their logarithms. Even ones show nothing.
const LEAST_SPREAD: f64 = 0.5;

pub struct Totals {
    pub spots: usize,
    /// For each feature, if the slice measured it.
    pub sums: Vec<Option<f64>>,
}

impl Totals {
    fn depth(&self) -> f64 {
        self.sums.iter().flatten().sum()
    }
}

/// For each slice, how many features it seems to list as zeros without having measured them.
///
/// METHOD: of the features that the other slices lead one to expect many times, biology leaves some low and a few of
/// those at zero. Padding leaves many at exactly zero, and hardly any just above.
pub fn zero_filled(slices: &[Totals]) -> Vec<usize> {
    const EXPECTED: f64 = 20.0;
    const FEWEST: usize = 5;
    let depths: Vec<f64> = slices.iter().map(Totals::depth).collect();
    let share = |feature: usize| {
        let found = slices.iter().zip(&depths).filter_map(|(own, depth)| Some([own.sums[feature]?, *depth]));
        let [sum, depth] =
            found.filter(|own| own[0] > 0.0).fold([0.0; 2], |all, own| [all[0] + own[0], all[1] + own[1]]);
        sum / depth.max(1.0)
    };
    let shares: Vec<f64> = (0..slices[0].sums.len()).into_par_iter().map(share).collect();
    let of_slice = |(own, depth): (&Totals, &f64)| {
        let ratios = own.sums.iter().zip(&shares).filter(|(_, share)| *share * depth >= EXPECTED);
        let ratios: Vec<f64> = ratios.filter_map(|(sum, share)| Some((*sum)? / (share * depth))).collect();
        let zeros = ratios.iter().filter(|&&ratio| ratio == 0.0).count();
        let low = ratios.iter().filter(|&&ratio| ratio > 0.0 && ratio < 0.1).count();
        // A sex chromosome or a knock-out silences fewer than one feature in fifty.
        if zeros >= FEWEST && 50 * zeros >= ratios.len() && zeros > FEWEST * low { zeros } else { 0 }
    };
    slices.par_iter().zip(&depths).map(of_slice).collect()
}

/// A slice that is unlike the largest group of slices that are alike.
#[derive(Debug)]
pub struct Stranger {
    pub slice: usize,
    /// The group's slice that it is most like, and their correlation.
    pub nearest: usize,
    pub correlation: f64,
    /// Another tissue only suggests a fault. Totals that have nothing in common cannot be of the same features.
    pub strength: Strength,
}

pub struct Comparison(Vec<Profile>);

struct Profile {
    spots: f64,
    sums: Vec<Option<f64>>,
    logs: Vec<Option<f64>>,
    /// The share of the logarithms' variance that is not counting noise, if they vary enough to be compared.
    reliability: Option<f64>,
}

impl Profile {
    fn new(totals: &Totals, features: &[usize]) -> Self {
        let sums: Vec<Option<f64>> = features.iter().map(|&feature| totals.sums[feature]).collect();
        let mean = |term: &dyn Fn(f64) -> f64| {
            sums.iter().flatten().map(|&sum| term(sum)).sum::<f64>() / sums.iter().flatten().count() as f64
        };
        let variance = mean(&|sum| sum.ln_1p().powi(2)) - mean(&f64::ln_1p).powi(2);
        let signal = variance - mean(&|sum| sum / (1.0 + sum).powi(2));
        let reliability = (signal > LEAST_SPREAD.powi(2)).then_some(signal / variance);
        let logs = sums.iter().map(|sum| sum.map(f64::ln_1p)).collect();
        Self { spots: totals.spots as f64, sums, logs, reliability }
    }

    /// METHOD: separate experiments differ by at least the noise of counting. Slices that differ by less share their reads.
    fn is_copy_of(&self, other: &Self) -> bool {
        const CHANCE: f64 = 1e-9;
        let pairs = || both(&self.sums, &other.sums).filter(|[own, other]| own + other >= 10.0);
        let [own, others] = pairs().fold([0.0; 2], |all, pair| [all[0] + pair[0], all[1] + pair[1]]);
        let (part, freedom) = (own / (own + others), pairs().count() as f64 - 1.0);
        let square = |[own, others]: [f64; 2]| {
            // Counts that are mostly 0 or 1 vary less than Poisson's.
            let damping = 1.0 - ((own + others) / (self.spots + other.spots)).min(0.5);
            (own - part * (own + others)).powi(2) / ((own + others) * part * (1.0 - part) * damping)
        };
        let squares: f64 = pairs().map(square).sum();
        freedom >= FEWEST_FEATURES as f64
            && squares < 0.75 * freedom
            && gamma_lr(0.5 * freedom, 0.5 * squares.max(f64::MIN_POSITIVE)) < CHANCE
    }

    /// The correlation that the two would have without counting noise, and the most that it may be.
    fn likeness(&self, other: &Self) -> Option<[f64; 2]> {
        let (features, found) = (both(&self.logs, &other.logs).count(), correlation(both(&self.logs, &other.logs))?);
        let ceiling = (self.reliability? * other.reliability?).sqrt();
        let most = || (found.atanh() + SURE / (features as f64 - 3.0).sqrt()).tanh();
        (features >= FEWEST_FEATURES).then(|| [found / ceiling, most() / ceiling])
    }
}

fn both<'a>(first: &'a [Option<f64>], second: &'a [Option<f64>]) -> impl Iterator<Item = [f64; 2]> + 'a {
    first.iter().zip(second).filter_map(|(first, second)| Some([(*first)?, (*second)?]))
}

impl Comparison {
    pub fn new(slices: &[Totals]) -> Self {
        Self::of_stretch(slices, 0..slices[0].sums.len())
    }

    /// The slices whose totals are unrelated to the others' in some stretch of the features, as after a name was lost from a list.
    pub fn partial_strangers(slices: &[Totals]) -> BTreeSet<usize> {
        const PARTS: usize = 6;
        let bound = |part: usize| part * slices[0].sums.len() / PARTS;
        let strangers = (0..PARTS).flat_map(|part| Self::of_stretch(slices, bound(part)..bound(part + 1)).strangers());
        strangers.filter(|own| own.strength == Strength::Conclusive).map(|own| own.slice).collect()
    }

    fn of_stretch(slices: &[Totals], features: Range<usize>) -> Self {
        let is_found = |&feature: &usize| slices.iter().any(|own| own.sums[feature].is_some_and(|sum| sum > 0.0));
        let mut features: Vec<usize> = features.filter(is_found).collect();
        let stride = features.len().div_ceil(COMPARED_FEATURES).max(1);
        features.retain(|&feature| is_sampled(feature, stride));
        Self(slices.par_iter().map(|totals| Profile::new(totals, &features)).collect())
    }

    /// Each slice that repeats an earlier one, after that one.
    pub fn copies(&self) -> Vec<[usize; 2]> {
        let original = |later: usize| Some([(0..later).find(|&own| self.0[own].is_copy_of(&self.0[later]))?, later]);
        (0..self.0.len()).into_par_iter().filter_map(original).collect()
    }

    pub fn strangers(&self) -> Vec<Stranger> {
        let mut left: Vec<usize> = (0..self.0.len()).filter(|&slice| self.0[slice].reliability.is_some()).collect();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        while !left.is_empty() {
            let (mut group, mut next) = (vec![left.remove(0)], 0);
            while let Some(&member) = group.get(next) {
                let is_alike = |other: &mut usize| {
                    self.0[member].likeness(&self.0[*other]).is_none_or(|[_, most]| most >= SAME_TISSUE)
                };
                group.extend(left.extract_if(.., is_alike));
                next += 1;
            }
            groups.push(group);
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let stranger = |&slice: &usize| {
            let all = groups[0].iter().filter_map(|&other| Some((other, self.0[slice].likeness(&self.0[other])?)));
            let (nearest, [correlation, most]) = all.max_by(|a, b| a.1[1].total_cmp(&b.1[1]))?;
            let strength = if most < SAME_NAMES { Strength::Conclusive } else { Strength::Suggestive };
            Some(Stranger { slice, nearest, correlation, strength })
        };
        groups.iter().skip(1).flatten().filter_map(stranger).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::SliceRandom;
    use rand_distr::{Binomial, Distribution, LogNormal, Poisson};

    use super::*;
    use crate::numerics::random::stream;

    fn levels(seed: u64, features: usize, spread: f64) -> Vec<f64> {
        LogNormal::new(0.0, spread).unwrap().sample_iter(stream(seed, 0)).take(features).collect()
    }

    fn counted(seed: u64, levels: &[f64], depth: f64) -> Totals {
        let random = &mut stream(seed, 1);
        let sums = levels.iter().map(|level| Some(Poisson::new(depth * level).unwrap().sample(random))).collect();
        Totals { spots: 5000, sums }
    }

    #[test]
    fn replicates_raise_no_alarm_at_any_depth_or_size() {
        for seed in 0..200 {
            let random = &mut stream(seed, 2);
            let levels = levels(seed, random.random_range(10..600), random.random_range(0.0..2.0));
            let slices: Vec<Totals> = (0..3)
                .map(|slice| counted(3 * seed + slice, &levels, 10f64.powf(random.random_range(-1.0..3.0))))
                .collect();
            let comparison = Comparison::new(&slices);
            assert!(comparison.copies().is_empty() && comparison.strangers().is_empty(), "seed {seed}");
            assert_eq!(zero_filled(&slices), [0; 3], "seed {seed}");
        }
    }

    #[test]
    fn a_copy_is_found_also_if_it_was_thinned() {
        let levels = levels(0, 500, 1.0);
        let (first, random) = (counted(1, &levels, 100.0), &mut stream(0, 3));
        let thinned =
            first.sums.iter().map(|sum| Some(Binomial::new((*sum)? as u64, 0.8).unwrap().sample(random) as f64));
        let (thinned, same) = (Totals { spots: 5000, sums: thinned.collect() }, counted(1, &levels, 100.0));
        assert_eq!(Comparison::new(&[first, counted(2, &levels, 100.0), thinned, same]).copies(), [[0, 2], [0, 3]]);
    }

    #[test]
    fn shuffled_names_are_conclusive_and_another_tissue_is_suggestive() {
        let own = levels(0, 3000, 1.5);
        let other: Vec<f64> = own.iter().zip(levels(1, 3000, 1.4)).map(|(own, more)| own.powf(0.4) * more).collect();
        let mut shuffled = counted(1, &own, 50.0);
        shuffled.sums.shuffle(&mut stream(0, 4));
        let slices = [shuffled, counted(2, &own, 50.0), counted(3, &other, 50.0), counted(4, &own, 5.0)];
        let found: Vec<_> = Comparison::new(&slices).strangers().iter().map(|own| (own.slice, own.strength)).collect();
        assert_eq!(found, [(0, Strength::Conclusive), (2, Strength::Suggestive)]);
    }

    #[test]
    fn padding_is_told_from_features_that_are_merely_low() {
        let levels = levels(0, 1000, 0.3);
        let lowered = |factor: f64| -> Vec<f64> {
            levels
                .iter()
                .enumerate()
                .map(|(feature, level)| if feature < 100 { factor * level } else { *level })
                .collect()
        };
        let slices =
            [counted(1, &levels, 200.0), counted(2, &lowered(1e-12), 200.0), counted(3, &lowered(0.005), 200.0)];
        assert_eq!(zero_filled(&slices), [0, 100, 0]);
    }
}
