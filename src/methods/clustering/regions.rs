//! Domains as regions: the mixture with a prior that neighbours agree, and the number of its components.
//!
//! METHOD: the search runs on smoothed spots, where the likelihood has fewer false peaks. The best fits are then
//! refined on the spots as they are, under a Potts prior in its mean-field form, which sharpens the borders again.

use anyhow::{Context, Result};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::{Mixture, MixtureRules};
use crate::core::Graph;
use crate::numerics::smoothing::Smoother;

/// Below this an embedding has no regions for a prior to find.
const LEAST_COHERENCE: f64 = 0.25;
const SEARCH_SPOTS: usize = 30_000;
const FINALISTS: usize = 4;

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

pub struct Prior {
    pub smoother: Smoother,
    /// The log-odds that a domain gains where all the neighbours have it.
    pub strength: f64,
}

impl Prior {
    pub const USUAL_STRENGTH: f64 = 10.0;
    pub const USUAL_STARTS: usize = 32;

    pub fn if_useful(graph: &Graph, embedding: &Array2<f32>, strength: f64) -> Option<Self> {
        let prior = (strength > 0.0).then(|| Self { smoother: Smoother::new(graph), strength })?;
        (prior.smoother.coherence(embedding) >= LEAST_COHERENCE).then_some(prior)
    }
}

pub fn regions(
    embedding: &Array2<f32>,
    prior: &Prior,
    count: usize,
    starts: usize,
    seed: u64,
    rules: &MixtureRules,
) -> Result<Mixture> {
    let smoothed = prior.smoother.smooth(embedding, 1);
    let mut fits = Mixture::fit_each(&thinned(&smoothed, SEARCH_SPOTS), count, starts, seed, rules)?;
    fits.dedup_by(|next, kept| kept.log_likelihood - next.log_likelihood < 2.0 * rules.tolerance);
    let refine =
        |fit: &Mixture| Mixture::refine(embedding, &fit.assign(&smoothed, None)?.clusters, count, prior, rules);
    let refined: Vec<Mixture> = fits.iter().take(FINALISTS).map(refine).collect::<Result<_>>()?;
    refined
        .into_iter()
        .min_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood))
        .context("there must be at least one start")
}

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
            Some(prior) => thinned(&prior.smoother.smooth(embedding, 1), SURVEY_SPOTS),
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

/// At most `most` rows, evenly spread.
fn thinned(points: &Array2<f32>, most: usize) -> Array2<f32> {
    let (all, kept) = (points.nrows(), points.nrows().min(most));
    points.select(Axis(0), &(0..kept).map(|place| place * all / kept).collect::<Vec<_>>())
}
