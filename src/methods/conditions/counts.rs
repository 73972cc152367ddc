//! The quasi-likelihood test of every feature's sums, in one group of spots.

use std::f64::consts::LN_2;

use rayon::prelude::*;

use super::fit::{Counts, Fitter, Model};
use super::moderation::{Evidence, moderated_tests};
use super::normalisation::effective_sizes;
use super::straddling::Straddling;
use super::trend::{Bins, smoothed};
use super::{Contrast, Coverage, Replicate, Sums};
use crate::core::Difference;
use crate::numerics::statistics::median;

/// Added to a count in a library of the mean size, so that a feature that one condition lacks has a finite fold change.
const PRIOR_COUNT: f64 = 0.125;
/// The dispersions that are tried: the least, doubled again and again.
const LEAST_DISPERSION: f64 = 1e-4;
const DISPERSIONS: usize = 17;
/// The dispersion at an abundance is estimated from at most this many features.
const SAMPLED_PER_BIN: usize = 200;

/// For the features that the same slices measured.
struct Libraries {
    model: Model,
    /// For each of the model's rows: the share of the replicate's library that lies in those slices, and its size.
    shares: Vec<f64>,
    sizes: Vec<f64>,
    straddling: Straddling,
}

struct Trial<'a> {
    sums: &'a Sums,
    coverage: &'a Coverage,
    /// For each of the coverage's patterns, if those slices allow a test.
    libraries: Vec<Option<Libraries>>,
}

/// Nothing if the replicates with at least `fewest_spots` cannot tell the condition's effect.
pub fn test_counts(
    contrast: &Contrast,
    replicates: &[Replicate],
    (sums, coverage): (&Sums, &Coverage),
    fewest_spots: usize,
    least_count: f64,
) -> Option<Vec<Difference>> {
    let whole = contrast.model(|slice| sums.spots[slice], fewest_spots)?;
    let libraries = |measured: &Vec<bool>| {
        let model = contrast.model(|slice| if measured[slice] { sums.spots[slice] } else { 0 }, fewest_spots)?;
        let share = |&replicate: &usize| {
            let depths = || replicates[replicate].slices.iter().map(|&slice| (slice, sums.depths[slice].max(1e-3)));
            depths().filter(|own| measured[own.0]).map(|own| own.1).sum::<f64>()
                / depths().map(|own| own.1).sum::<f64>()
        };
        let straddling = Straddling::new(sums, model.replicates.iter().map(|&own| &replicates[own]), measured);
        Some(Libraries { shares: model.replicates.iter().map(share).collect(), sizes: Vec::new(), straddling, model })
    };
    let mut trial = Trial { sums, coverage, libraries: coverage.patterns.par_iter().map(libraries).collect() };

    // Libraries are compared by the features that all of them measured, if there are any.
    let slices = whole.replicates.iter().flat_map(|&replicate| &replicates[replicate].slices);
    let mut is_common =
        coverage.measured_by_all(&slices.copied().filter(|&own| sums.spots[own] > 0).collect::<Vec<_>>());
    if !is_common.contains(&true) {
        is_common.fill(true);
    }
    let totals = || whole.replicates.par_iter().map(|&replicate| &sums.totals[replicate]);
    let common_total =
        |totals: &Vec<f64>| totals.iter().zip(&is_common).filter(|own| *own.1).map(|own| own.0).sum::<f64>();
    let raw_sizes: Vec<f64> = totals().map(|totals| common_total(totals).max(1.0)).collect();
    trial.set_sizes(&whole, &raw_sizes);
    let features = trial.countable(least_count);
    let common: Vec<usize> = features.iter().copied().filter(|&feature| is_common[feature]).collect();
    if !common.is_empty() {
        let mut counts: Vec<Vec<f64>> =
            totals().map(|totals| common.iter().map(|&feature| totals[feature]).collect()).collect();
        let rows = whole.replicates.iter().map(|&own| &replicates[own]);
        Straddling::new(sums, rows, &vec![true; sums.spots.len()]).take_out(sums, &common, &mut counts);
        trial.set_sizes(&whole, &effective_sizes(&counts));
    }
    Some(trial.test(&features))
}

impl Trial<'_> {
    /// `sizes` are of the rows of the model of all replicates.
    fn set_sizes(&mut self, whole: &Model, sizes: &[f64]) {
        let size_of = |replicate: &usize| sizes[whole.replicates.partition_point(|own| own < replicate)];
        for Libraries { model, shares, sizes, .. } in self.libraries.iter_mut().flatten() {
            *sizes =
                model.replicates.iter().zip(shares).map(|(replicate, share)| *share * size_of(replicate)).collect();
        }
    }

    /// A feature's libraries. Its counts in them go to `counts`.
    fn read(&self, feature: usize, counts: &mut Vec<f64>) -> Option<&Libraries> {
        let libraries = self.libraries[self.coverage.of_feature[feature] as usize].as_ref()?;
        counts.clear();
        counts.extend(libraries.model.replicates.iter().map(|&replicate| self.sums.totals[replicate][feature]));
        Some(libraries)
    }

    /// The same, and the libraries' sizes for that feature go to `sizes`.
    fn read_sized(&self, feature: usize, counts: &mut Vec<f64>, sizes: &mut Vec<f64>) -> Option<&Model> {
        let libraries = self.read(feature, counts)?;
        sizes.clone_from(&libraries.sizes);
        libraries.straddling.scale(self.sums, feature, sizes);
        Some(&libraries.model)
    }

    /// The features with enough counts to show a difference, by the rule of Chen et al. (2016): `least_count`, in a
    /// library of the median size, in as many replicates as the smaller side has. It is blind to which side they are on.
    fn countable(&self, least_count: f64) -> Vec<usize> {
        /// Of a side's replicates beyond this many, only this share need have the feature.
        const LARGE_SIDE: (f64, f64) = (10.0, 0.7);
        let least_share = |own: &Option<Libraries>| Some(least_count / median(own.as_ref()?.sizes.clone())?);
        let least_shares: Vec<Option<f64>> = self.libraries.iter().map(least_share).collect();
        let countable = |counts: &mut Vec<f64>, feature: usize| {
            let Libraries { model, sizes, .. } = self.read(feature, counts)?;
            let least_share = least_shares[self.coverage.of_feature[feature] as usize]? * (1.0 - 1e-12);
            let side = f64::from(model.subjects[0].min(model.subjects[1]));
            let needed = side.min(LARGE_SIDE.0 + LARGE_SIDE.1 * (side - LARGE_SIDE.0));
            let having = counts.iter().zip(sizes).filter(|&(count, size)| *count >= least_share * size).count();
            (having as f64 >= needed && counts.iter().sum::<f64>() >= (1.5 * least_count).max(1.0)).then_some(feature)
        };
        (0..self.coverage.of_feature.len()).into_par_iter().map_init(Vec::new, countable).flatten().collect()
    }

    /// The logarithm of the feature's mean share of a library.
    fn abundance(&self, feature: usize, counts: &mut Vec<f64>) -> f64 {
        let sizes = self.read(feature, counts).map_or(&[][..], |own| &own.sizes);
        (counts.iter().zip(sizes).map(|(count, size)| count / size).sum::<f64>() / sizes.len() as f64).ln()
    }

    /// The logarithm of the dispersion that is likeliest for some features together.
    fn log_dispersion(&self, features: impl Iterator<Item = usize>) -> f64 {
        let (mut fitter, mut counts, mut likelihoods) = (Fitter::default(), Vec::new(), [0.0; DISPERSIONS]);
        let mut sizes = Vec::new();
        for feature in features {
            let Some(model) = self.read_sized(feature, &mut counts, &mut sizes) else { continue };
            let data = Counts { model, counts: &counts, sizes: &sizes, dispersion: LEAST_DISPERSION };
            fitter.start(data, model.columns);
            fitter.converge(data);
            if fitter.freedom(model) > 0 {
                for (sum, doublings) in likelihoods.iter_mut().zip(0..) {
                    *sum += fitter
                        .adjusted_likelihood(Counts { dispersion: data.dispersion * 2f64.powi(doublings), ..data });
                }
            }
        }
        let best = (0..DISPERSIONS).fold(0, |best, own| if likelihoods[own] > likelihoods[best] { own } else { best });
        // The top of the parabola through the best and its neighbours.
        let shift = match likelihoods.get(best.wrapping_sub(1)..best + 2) {
            Some(&[below, own, above]) => 0.5 * (below - above) / (below - 2.0 * own + above),
            _ => 0.0,
        };
        LEAST_DISPERSION.ln() + LN_2 * (best as f64 + shift)
    }

    fn test(&self, features: &[usize]) -> Vec<Difference> {
        let abundances = features.par_iter().map_init(Vec::new, |counts, &own| (own, self.abundance(own, counts)));
        let abundances: Vec<(usize, f64)> = abundances.collect();
        let Some(bins) = Bins::new(abundances.iter().copied()) else { return Vec::new() };
        let of_bin =
            |own: &Vec<usize>| self.log_dispersion(own.iter().copied().step_by(own.len().div_ceil(SAMPLED_PER_BIN)));
        let trend = smoothed(&bins.members.par_iter().map(of_bin).collect::<Vec<_>>());

        let fit = |(fitter, [counts, raised, sizes]): &mut (Fitter, [Vec<f64>; 3]),
                   &(feature, abundance): &(usize, f64)| {
            let (model, sizes) = (self.read_sized(feature, counts, sizes)?, &*sizes);
            let (dispersion, mean_size) =
                (bins.interpolate(&trend, abundance).exp(), sizes.iter().sum::<f64>() / sizes.len() as f64);
            raised.clear();
            raised.extend(counts.iter().zip(sizes).map(|(count, size)| count + PRIOR_COUNT * size / mean_size));
            let data = Counts { model, counts, sizes, dispersion };
            fitter.start(data, model.columns - 1);
            let without_condition = fitter.deviance(data);
            fitter.start(data, model.columns);
            fitter.converge(Counts { counts: raised, ..data });
            let (log2_fold_change, left) = (fitter.effect() / LN_2, fitter.deviance(data));
            Some(Evidence {
                feature,
                model,
                log2_fold_change,
                explained: (without_condition - left).max(0.0),
                left,
                freedom: fitter.freedom(model),
                least_variance: 1.0 / (1.0 + dispersion * abundance.exp() * mean_size),
                abundance,
            })
        };
        moderated_tests(&abundances.par_iter().map_init(Default::default, fit).flatten().collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Gamma, Poisson};

    use super::super::Comparison;
    use super::super::comparison::tests::design;
    use super::*;
    use crate::numerics::random::stream;

    /// Subjects and batches have effects, and the conditions have none. One slice in four lacks each odd feature.
    #[test]
    fn null_p_values_are_uniform_in_every_kind_of_design() {
        const FEATURES: usize = 6000;
        let designs = [
            "a1 a1 a2 a2 a3 a3 b4 b4 b5 b5 b6 b6",
            "a1 b1 a2 b2 a3 b3 a4 b4",
            "a1 b1 a2 b2 a3 b3 a4 b5 b6",
            "a1x a2x a3x a4y b5x b6y b7y b8y",
            "a1 b2 b3 b4 b5",
        ];
        for (slices, seed) in designs.into_iter().zip(0..) {
            let (design, random) = (design(slices), &mut stream(3, seed));
            let (comparison, count) = (Comparison::new(&design, 0).unwrap(), design.samples.len());
            let is_measured =
                |slice: usize, feature: usize| feature.is_multiple_of(2) || !(slice + feature / 2).is_multiple_of(4);
            let mut sums = Sums::new(count, comparison.replicates.len(), FEATURES);
            (sums.spots, sums.depths) = (vec![100; count], (0..count).map(|slice| 1.0 + (slice % 3) as f64).collect());
            for feature in 0..FEATURES {
                let mut vary = |shape: f64| random.sample(Gamma::new(shape, 1.0 / shape).unwrap());
                let (mean, batch, subjects) = (20.0 + 100.0 * vary(1.0), vary(2.0), [(); 9].map(|()| vary(10.0)));
                for (replicate, totals) in comparison.replicates.iter().zip(&mut sums.totals) {
                    let own = subjects[replicate.subject.parse::<usize>().unwrap()]
                        * random.sample(Gamma::new(50.0, 0.02).unwrap());
                    for &slice in replicate.slices.iter().filter(|&&slice| is_measured(slice, feature)) {
                        let batch = if design.batches[slice].as_deref() == Some("y") { batch } else { 1.0 };
                        totals[feature] +=
                            random.sample(Poisson::new(mean * own * batch * sums.depths[slice]).unwrap());
                    }
                }
            }
            let coverage = Coverage::new(count, FEATURES, is_measured);
            let tests = test_counts(&comparison.contrasts[0], &comparison.replicates, (&sums, &coverage), 10, 10.0);
            let p: Vec<f64> = tests.unwrap().iter().filter_map(|test| test.p).collect();
            let share = p.iter().filter(|&&p| p < 0.05).count() as f64 / p.len() as f64;
            assert!(p.len() > 4000 && (0.025..0.065).contains(&share), "{slices}: {share} of {}", p.len());
        }
    }
}
