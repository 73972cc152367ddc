//! F-tests whose variances are shrunk towards those of like features, by empirical Bayes (Smyth 2004).

use rayon::prelude::*;
use statrs::function::beta::beta_reg;
use statrs::function::gamma::digamma;

use super::fit::Model;
use super::trend::{Bins, smoothed};
use crate::core::Difference;
use crate::numerics::statistics::median;

/// METHOD: the prior has at most these degrees of freedom, at which the true variances differ by a tenth. Less than that
/// is lost in the noise of the estimate, and to claim it would give the strongest findings absurdly small p-values.
const MOST_FREEDOM: f64 = 200.0;

/// One feature's fit.
pub struct Evidence<'a> {
    pub feature: usize,
    pub model: &'a Model,
    pub log2_fold_change: f64,
    /// The deviance, or the sum of squares, that the condition explains, and that which is left.
    pub explained: f64,
    pub left: f64,
    pub freedom: usize,
    /// What counting alone would give, had the subjects no variation of their own.
    pub least_variance: f64,
    pub abundance: f64,
}

/// A scaled inverse chi-squared distribution of the true variances.
struct Prior {
    bins: Bins,
    log_variances: Vec<f64>,
    freedom: f64,
}

impl Prior {
    /// By the moments of the variances' logarithms.
    fn fit(all: &[Evidence<'_>]) -> Option<Self> {
        let informative: Vec<&Evidence<'_>> = all.iter().filter(|own| own.freedom > 0).collect();
        let variance = |own: &&Evidence<'_>| own.left / own.freedom as f64;
        // A variance of zero has no logarithm.
        let least = (1e-5 * median(informative.iter().map(variance).collect())?).max(1e-12);
        let unbiased = |own: &&Evidence<'_>| variance(own).max(least).ln() - log_bias(own.freedom as f64);
        let logs: Vec<f64> = informative.par_iter().map(unbiased).collect();
        let bins = Bins::new(informative.iter().map(|own| own.abundance).enumerate())?;
        let mean = |members: &Vec<usize>| members.iter().map(|&own| logs[own]).sum::<f64>() / members.len() as f64;
        let trend = smoothed(&bins.members.iter().map(mean).collect::<Vec<_>>());

        let gap = |(own, log): (&&Evidence<'_>, &f64)| (log - bins.interpolate(&trend, own.abundance)).powi(2);
        let spread = informative.iter().zip(&logs).map(gap).sum::<f64>() / (logs.len() - trend.len()).max(1) as f64;
        let by_chance =
            informative.iter().map(|own| trigamma(own.freedom as f64 / 2.0)).sum::<f64>() / logs.len() as f64;
        // The other features cannot lend more freedom than they have.
        let lent = informative[1..].iter().map(|own| own.freedom).sum::<usize>() as f64;
        let freedom = (2.0 * inverse_trigamma(spread - by_chance)).min(lent).min(MOST_FREEDOM);
        let bias = if freedom > 0.0 { log_bias(freedom) } else { 0.0 };
        Some(Self { log_variances: trend.iter().map(|log| log + bias).collect(), bins, freedom })
    }

    fn p(&self, own: &Evidence<'_>) -> Option<f64> {
        let freedom = self.freedom + own.freedom as f64;
        let usual = self.bins.interpolate(&self.log_variances, own.abundance).exp();
        let variance = (self.freedom * usual + if own.freedom > 0 { own.left } else { 0.0 }) / freedom;
        let ratio = own.explained / variance.max(own.least_variance).max(f64::MIN_POSITIVE);
        (own.model.is_replicated() && freedom > 0.0 && !ratio.is_nan())
            .then(|| beta_reg(freedom / 2.0, 0.5, freedom / (freedom + ratio)))
    }
}

pub fn moderated_tests(all: &[Evidence<'_>]) -> Vec<Difference> {
    let prior = Prior::fit(all);
    let test = |own: &Evidence<'_>| Difference {
        feature: own.feature,
        log2_fold_change: own.log2_fold_change,
        // Zero would have no place on a logarithmic axis.
        p: prior.as_ref().and_then(|prior| prior.p(own)).map(|p| p.max(f64::MIN_POSITIVE)),
        adjusted_p: None,
        subjects: own.model.subjects,
    };
    all.par_iter().map(test).collect()
}

/// The mean logarithm of a chi-squared variable over its degrees of freedom.
fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

/// By its recurrence, and then its asymptotic series.
fn trigamma(x: f64) -> f64 {
    const STEPS: u32 = 6;
    let (near, far) =
        ((0..STEPS).map(|step| (x + f64::from(step)).powi(-2)).sum::<f64>(), 1.0 / (x + f64::from(STEPS)));
    near + far + far.powi(2) / 2.0 + far.powi(3) / 6.0 - far.powi(5) / 30.0 + far.powi(7) / 42.0
}

/// By bisection. It is vast for a value that is not positive.
fn inverse_trigamma(value: f64) -> f64 {
    let halve = |[low, high]: [f64; 2], _| match (low * high).sqrt() {
        middle if trigamma(middle) > value => [middle, high],
        middle => [low, middle],
    };
    (0..60).fold([1e-3, 1e9], halve)[0]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::ChiSquared;

    use super::*;
    use crate::numerics::random::stream;

    #[test]
    fn trigamma_has_its_known_values() {
        assert!((trigamma(0.5) - std::f64::consts::PI.powi(2) / 2.0).abs() < 1e-7);
        assert!((inverse_trigamma(std::f64::consts::PI.powi(2) / 6.0) - 1.0).abs() < 1e-7);
    }

    #[test]
    fn the_prior_is_recovered_and_null_p_values_are_uniform() {
        let model = Model {
            replicates: Vec::new(),
            subjects: [3, 3],
            has_lone_subject: false,
            rows: vec![Vec::new(); 6],
            columns: 2,
        };
        let random = &mut stream(1, 0);
        let mut draw = |freedom: f64| random.sample(ChiSquared::new(freedom).unwrap());
        let evidence = |feature: usize| {
            let abundance = feature as f64 / 10_000.0;
            let variance = abundance.exp() * 8.0 / draw(8.0);
            let (explained, left) = (variance * draw(1.0), variance * draw(4.0));
            Evidence {
                feature,
                model: &model,
                log2_fold_change: 0.0,
                explained,
                left,
                freedom: 4,
                least_variance: 0.0,
                abundance,
            }
        };
        let all: Vec<Evidence<'_>> = (0..20_000).map(evidence).collect();
        assert!((Prior::fit(&all).unwrap().freedom - 8.0).abs() < 1.0);
        let small = moderated_tests(&all).iter().filter(|test| test.p.unwrap() < 0.01).count();
        assert!((160..240).contains(&small), "{small}");
    }
}
