//! The number of domains, where none is given.

use anyhow::Result;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::regions::thinned;
use super::{Mixture, MixtureRules, Prior};
use crate::numerics::by_row::select_rows;

const SURVEY_SPOTS: usize = 5000;
const SURVEY_STARTS: usize = 6;
/// A domain has at least this many spots on average.
const LEAST_SIZE: usize = 20;
/// METHOD: a further domain must raise the mean log-likelihood by this share of what the best three do, and by
/// the least price. Neighbours are not independent and tissue has gradients, so BIC would go on splitting.
const PRICE_SHARE: f64 = 0.3;
const LEAST_PRICE: f64 = 0.04;
/// The survey ends so many domains after the best.
const PATIENCE: usize = 6;
/// A spot is on a sharp border if its neighbourhood varies this many times as much as the lower quartile.
const BORDER: f64 = 10.0;

/// How well each number of domains fits, from 1 on.
#[derive(Default)]
pub struct Survey {
    pub log_likelihoods: Vec<f64>,
}

impl Survey {
    pub fn new(
        embedding: &Array2<f32>,
        prior: Option<&Prior>,
        most: usize,
        seed: u64,
        rules: &MixtureRules,
    ) -> Result<Self> {
        let points = match prior {
            Some(prior) => thinned(&interior(&prior.smoother.smooth(embedding, 1), prior), SURVEY_SPOTS),
            None => thinned(embedding, SURVEY_SPOTS),
        };
        let (mut survey, most) = (Self::default(), most.min(points.nrows().div_ceil(LEAST_SIZE)));
        while survey.log_likelihoods.len() < most.min(survey.chosen() + PATIENCE) {
            let counts = survey.log_likelihoods.len() + 1..=most.min(survey.chosen() + PATIENCE);
            let fits = counts
                .into_par_iter()
                .map(|count| Ok(Mixture::fit(&points, count, SURVEY_STARTS, seed, rules)?.log_likelihood));
            survey.log_likelihoods.extend(fits.collect::<Result<Vec<_>>>()?);
        }
        Ok(survey)
    }

    /// The gain over one domain, less the price of the others.
    pub fn merits(&self) -> impl Iterator<Item = f64> {
        let mut gains: Vec<f64> = self.log_likelihoods.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gains.sort_by(|a, b| b.total_cmp(a));
        let price = (PRICE_SHARE * gains.iter().take(3).sum::<f64>() / 3.0).max(LEAST_PRICE);
        self.log_likelihoods
            .iter()
            .zip(0..)
            .map(move |(own, further)| own - self.log_likelihoods[0] - price * f64::from(further))
    }

    pub fn chosen(&self) -> usize {
        self.merits().zip(1..).min_by(|a, b| b.0.total_cmp(&a.0)).map_or(1, |best| best.1)
    }
}

/// Smoothing blends the spots along a sharp border, which would pass for a domain.
fn interior(points: &Array2<f32>, prior: &Prior) -> Array2<f32> {
    let (means, squares) = (prior.smoother.smooth(points, 1), points * points);
    let variances = (&*prior.smoother.smooth(&squares, 1) - &*means * &*means).sum_axis(Axis(1)).mapv(f64::from);
    let limit = BORDER * variances.to_vec().select_nth_unstable_by(points.nrows() / 4, f64::total_cmp).1.abs();
    select_rows(points, &(0..points.nrows()).filter(|&row| variances[row] <= limit).collect::<Vec<_>>())
}
