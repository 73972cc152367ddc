//! Summaries of samples, and tests.

use rayon::prelude::*;
use statrs::function::erf::erfc;
use statrs::function::factorial::ln_binomial;

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    let (count, middle) = (values.len(), values.len().checked_sub(1)? / 2);
    let (_, &mut lower, above) = values.select_nth_unstable_by(middle, f64::total_cmp);
    Some(if count % 2 == 1 { lower } else { 0.5 * (lower + above.iter().copied().fold(f64::INFINITY, f64::min)) })
}

/// The two-sided p-value of a standard normal statistic.
pub fn normal_p(statistic: f64) -> f64 {
    erfc(statistic.abs() / std::f64::consts::SQRT_2)
}

/// Benjamini and Hochberg's adjusted p-values.
pub fn adjust(p: &[f64]) -> Vec<f64> {
    adjust_below(p, f64::INFINITY)
}

/// The same where they are below a bound, which spares sorting most. The others are at or above it.
pub fn adjust_below(p: &[f64], bound: f64) -> Vec<f64> {
    let mut order: Vec<(f64, u32)> = p.iter().copied().zip(0..).filter(|&(p, _)| p < bound).collect();
    order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut adjusted, mut least) = (vec![1.0; p.len()], 1f64);
    for (rank, &(value, test)) in order.iter().enumerate().rev() {
        least = least.min(value * p.len() as f64 / (rank + 1) as f64);
        adjusted[test as usize] = least;
    }
    adjusted
}

/// How far a sum of independent terms lies above its mean, with its second and third cumulants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cumulants {
    pub excess: f64,
    pub variance: f64,
    pub skew: f64,
}

impl std::ops::AddAssign for Cumulants {
    fn add_assign(&mut self, other: Self) {
        (self.excess, self.variance) = (self.excess + other.excess, self.variance + other.variance);
        self.skew += other.skew;
    }
}

impl Cumulants {
    /// Standard normal by chance. In the long tail it is the signed root of the deviance of a Poisson variable with this skew.
    pub fn z(self) -> f64 {
        if self.variance < 1e-18 {
            return 0.0;
        }
        let (plain, surplus) = (self.excess / self.variance.sqrt(), self.excess * self.skew / self.variance.powi(2));
        if surplus > 1e-4 {
            plain * (2.0 * ((1.0 + surplus) * surplus.ln_1p() - surplus)).sqrt() / surplus
        } else {
            plain
        }
    }

    /// The chance of at least this excess.
    pub fn upper_p(self) -> f64 {
        if self.variance < 1e-18 { 1.0 } else { 0.5 * erfc(self.z() / std::f64::consts::SQRT_2) }
    }
}

/// How two random subsets of a population overlap.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub sizes: [usize; 2],
    pub population: usize,
}

impl Overlap {
    pub fn expected(self) -> f64 {
        (self.sizes[0] * self.sizes[1]) as f64 / self.population.max(1) as f64
    }

    /// With the excess of sharing nothing.
    pub fn cumulants(self) -> Cumulants {
        let ([first, second], all) = (self.sizes.map(|size| size as f64), self.population as f64);
        let variance = self.expected() * (all - first) * (all - second) / (all * (all - 1.0)).max(1.0);
        let skew = variance * (all - 2.0 * first) * (all - 2.0 * second) / (all * (all - 2.0)).max(1.0);
        Cumulants { excess: -self.expected(), variance, skew }
    }

    /// The hypergeometric chance of sharing as many or more.
    pub fn p(self, shared: usize) -> f64 {
        let ([first, second], all) = (self.sizes.map(|size| size as u64), self.population as u64);
        let (least, shared) = ((first + second).saturating_sub(all), shared as u64);
        let chance =
            |k: u64| (ln_binomial(first, k) + ln_binomial(all - first, second - k) - ln_binomial(all, second)).exp();
        // The terms shrink away from the mean, so the sum starts next to it and soon ends.
        let tail = |counts: &mut dyn Iterator<Item = u64>| {
            counts
                .map(chance)
                .scan(0.0, |sum, term| (term > 1e-17 * *sum).then(|| *sum += term).map(|()| *sum))
                .last()
                .unwrap_or(0.0)
        };
        if shared as f64 > self.expected() {
            tail(&mut (shared..=first.min(second)))
        } else {
            1.0 - tail(&mut (least..shared).rev())
        }
        .clamp(0.0, 1.0)
    }
}

/// Pearson's, unless one side is constant.
pub fn correlation(pairs: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    // Welford's running sums.
    let (mut means, mut squares, mut products) = ([0.0; 2], [0.0; 2], 0.0);
    for (pair, count) in pairs.zip(1..) {
        let gaps = [0, 1].map(|side| pair[side] - means[side]);
        means = [0, 1].map(|side| means[side] + gaps[side] / f64::from(count));
        squares = [0, 1].map(|side| squares[side] + gaps[side] * (pair[side] - means[side]));
        products += gaps[0] * (pair[1] - means[1]);
    }
    (squares[0] > 1e-12 && squares[1] > 1e-12).then(|| products / (squares[0] * squares[1]).sqrt())
}
