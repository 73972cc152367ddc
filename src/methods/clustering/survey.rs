//! The number of domains, where none is given.

use anyhow::Result;

use super::numbering::renumber;
use super::{Mixture, QUICK_STARTS, Search};

/// METHOD: a further domain must raise the log-likelihood by this share of what the best three do. Where the gains
/// fall off a cliff, the geometric mean of the best three and the last three is enough. Neighbours are not independent
/// and tissue has gradients, so BIC, which is the least price, would go on splitting.
const PRICE_SHARE: f64 = 0.5;
/// The survey ends so many domains after the best.
const PATIENCE: usize = 4;

/// How well each number of domains fits, from 1 on.
#[derive(Default)]
pub struct Survey {
    /// Means over the spots.
    pub log_likelihoods: Vec<f64>,
    least_price: f64,
}

impl Survey {
    pub fn new(search: &Search<'_>, most: usize) -> Result<Self> {
        let points = search.sample(1);
        let (spots, parameters) = (points.nrows(), points.ncols() + 1);
        let least_price = parameters as f64 * (spots as f64).ln() / (2.0 * spots as f64);
        // With fewer spots than parameters to a domain, any partition fits perfectly.
        let (mut survey, most) =
            (Self { log_likelihoods: Vec::new(), least_price }, most.min(spots.div_ceil(parameters)));
        let (sample, mut clusters) = (Search { embedding: &points, ..*search }, vec![0; spots]);
        while survey.log_likelihoods.len() < most.min(survey.chosen() + PATIENCE) {
            let count = survey.log_likelihoods.len() + 1;
            let mut best = Mixture::fit(&points, count, QUICK_STARTS, search.seed, &search.rules)?;
            // A poor optimum would hide a domain's gain, so the last fit with one domain halved is a start too.
            renumber(&mut clusters);
            if let Some(start) = sample.finer(None, &clusters, count)?.pop() {
                let grown = Mixture::fit_from(&points, &start, &search.rules)?;
                best = if grown.log_likelihood > best.log_likelihood { grown } else { best };
            }
            survey.log_likelihoods.push(best.log_likelihood);
            clusters = best.clusters;
        }
        Ok(survey)
    }

    /// The gain over one domain, less the price of the others.
    pub fn merits(&self) -> impl Iterator<Item = f64> {
        let mean_of_last = |gains: &[f64]| gains.iter().rev().take(3).sum::<f64>().max(0.0) / 3.0;
        let mut gains: Vec<f64> = self.log_likelihoods.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let last = mean_of_last(&gains);
        gains.sort_by(f64::total_cmp);
        let best = mean_of_last(&gains);
        let price = (PRICE_SHARE * best).min((best * last).sqrt()).max(self.least_price);
        self.log_likelihoods
            .iter()
            .zip(0..)
            .map(move |(own, further)| own - self.log_likelihoods[0] - price * f64::from(further))
    }

    pub fn chosen(&self) -> usize {
        self.merits().zip(1..).min_by(|a, b| b.0.total_cmp(&a.0)).map_or(1, |best| best.1)
    }
}

#[cfg(test)]
mod tests {
    use super::super::MixtureRules;
    use super::*;
    use crate::numerics::synthetic::{bands, tissue};

    #[test]
    fn distinct_kinds_are_counted_and_noise_is_one() {
        for count in [1, 2, 5, 12] {
            let search =
                Search { embedding: &tissue(&bands(36, count), 15, 8.0, 0), rules: MixtureRules::DEFAULT, seed: 0 };
            assert_eq!(Survey::new(&search, 30).unwrap().chosen(), count);
        }
    }
}
