//! Domains as regions: the mixture with a prior that neighbours agree.
//!
//! METHOD: the search runs on smoothed spots, where the likelihood has fewer false peaks. The best fits are then
//! refined on the spots as they are, under a Potts prior in its mean-field form, which sharpens the borders again.

use anyhow::{Context, Result};
use ndarray::Array2;

use super::numbering::renumber;
use super::rebalance::rebalanced;
use super::{Mixture, MixtureRules};
use crate::core::Graph;
use crate::numerics::by_row::select_rows;
use crate::numerics::smoothing::Smoother;

/// Below this an embedding has no regions for a prior to find.
const LEAST_COHERENCE: f64 = 0.25;
const SEARCH_SPOTS: usize = 30_000;
const FINALISTS: usize = 4;

#[derive(Clone)]
pub struct Prior {
    pub smoother: Smoother,
    /// The log-odds that a domain gains where all the neighbours have it.
    pub strength: f64,
}

impl Prior {
    pub const USUAL_STRENGTH: f64 = 20.0;
    pub const USUAL_STARTS: usize = 32;

    pub fn if_useful(graph: &Graph, embedding: &Array2<f32>, strength: f64) -> Option<Self> {
        let prior = (strength > 0.0).then(|| Self { smoother: Smoother::new(graph), strength })?;
        (prior.smoother.coherence(embedding) >= LEAST_COHERENCE).then_some(prior)
    }
}

/// A strong prior can wipe out a thin domain. It is then weakened.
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
    let finalists = fits.iter().take(FINALISTS).map(|fit| Ok(fit.assign(&smoothed, None)?.clusters));
    let finalists: Vec<Vec<u32>> = finalists.collect::<Result<_>>()?;
    let mut mixture = best_refined(embedding, &smoothed, prior, &finalists, count, rules)?;
    for share in [0.5, 0.25] {
        if renumber(&mut mixture.clusters.clone()) < count {
            let weaker = Prior { strength: share * prior.strength, ..prior.clone() };
            mixture = best_refined(embedding, &smoothed, &weaker, &finalists, count, rules)?;
        }
    }
    Ok(mixture)
}

fn best_refined(
    embedding: &Array2<f32>,
    smoothed: &Array2<f32>,
    prior: &Prior,
    finalists: &[Vec<u32>],
    count: usize,
    rules: &MixtureRules,
) -> Result<Mixture> {
    let refine = |clusters: &Vec<u32>| Mixture::refine(embedding, clusters, count, prior, rules);
    let refined: Vec<Mixture> = finalists.iter().map(refine).collect::<Result<_>>()?;
    let best = refined.into_iter().min_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
    let best = best.context("there must be at least one start")?;
    match rebalanced(embedding, smoothed, prior, best.clusters.clone(), count, rules)? {
        Some(clusters) => Mixture::refine(embedding, &clusters, count, prior, rules),
        None => Ok(best),
    }
}

/// At most `most` rows, evenly spread.
pub(super) fn thinned(points: &Array2<f32>, most: usize) -> Array2<f32> {
    let (all, kept) = (points.nrows(), points.nrows().min(most));
    select_rows(points, &(0..kept).map(|place| place * all / kept).collect::<Vec<_>>())
}
