//! Domains as regions: the mixture with a prior that neighbours agree.
//!
//! METHOD: plain mixtures are fitted to a sample. The best is refined on all spots under a Potts prior in its mean-field form.

use anyhow::Result;
use ndarray::Array2;

use super::numbering::renumber;
use super::prior::{agreement, strength_for};
use super::{Mixture, MixtureRules, Prior};
use crate::numerics::by_row::select_rows;
use crate::numerics::random::{is_sampled, sample_rows, stream};
use crate::numerics::smoothing::Smoother;

/// Mixtures are searched for among this many spots, or this many for each domain if that is more.
pub(super) const SEARCH_SPOTS: [usize; 2] = [6000, 200];
pub const USUAL_STARTS: usize = 64;

/// How to search for regions, or for their number.
pub struct Search<'a> {
    pub embedding: &'a Array2<f32>,
    pub rules: MixtureRules,
    pub seed: u64,
}

impl Search<'_> {
    /// The prior's strength is measured, unless it is given.
    pub fn regions<'a>(
        &self,
        smoother: &'a Smoother,
        strength: Option<f64>,
        count: usize,
        starts: usize,
    ) -> Result<(Mixture, Option<Prior<'a>>)> {
        // Run to its end, k-means would lead most starts to the same few optima.
        let rules = MixtureRules { kmeans_rounds: 2, ..self.rules };
        let fits = Mixture::fit_each(&self.sample(count), count, starts, self.seed, &rules)?;
        let plain = self.most_probable(&fits, smoother, strength)?.assign(self.embedding, None)?;
        Ok(match Prior::new(smoother, strength, &plain.clusters) {
            Some(prior) => {
                let refined = Mixture::refine(self.embedding, &plain.clusters, count, &prior, &self.rules)?;
                (self.refilled(refined, &prior, count)?, Some(prior))
            }
            None => (plain, None),
        })
    }

    /// The fit with the most likelihood and prior together. By likelihood alone, scattered odd spots would win a domain.
    /// The likeliest fit comes first, and gives the prior's strength if that is not known.
    fn most_probable<'a>(
        &self,
        fits: &'a [Mixture],
        smoother: &Smoother,
        strength: Option<f64>,
    ) -> Result<&'a Mixture> {
        const MOST_LINKS: usize = 250_000;
        let stride = smoother.links().div_ceil(MOST_LINKS).max(1);
        let links = || smoother.edges().filter(|&(row, _)| is_sampled(row, stride));
        let (mut places, mut rows) = (vec![usize::MAX; self.embedding.nrows()], Vec::new());
        for row in links().flat_map(<[usize; 2]>::from) {
            if places[row] == usize::MAX {
                places[row] = rows.len();
                rows.push(row);
            }
        }
        let links: Vec<_> = links().map(|(row, other)| (places[row], places[other])).collect();
        let agreements = Mixture::judge_each(fits, &select_rows(self.embedding, &rows), |clusters| {
            agreement(links.iter().map(|&(row, other)| (clusters[row], clusters[other])), fits[0].weights.len())
        })?;
        let strength = strength.unwrap_or_else(|| strength_for(agreements[0]));
        // Each link counts at both its ends.
        let score = |fit: usize| fits[fit].log_likelihood + 0.5 * strength * agreements[fit];
        Ok(&fits[(0..fits.len()).min_by(|&a, &b| score(b).total_cmp(&score(a))).unwrap_or(0)])
    }

    /// Where the prior has wiped out some domains, others are halved until there are `count` again.
    fn refilled(&self, mixture: Mixture, prior: &Prior<'_>, count: usize) -> Result<Mixture> {
        let mut clusters = mixture.clusters.clone();
        renumber(&mut clusters);
        match self.finer(Some(prior.smoother), &clusters, count)?.pop() {
            Some(clusters) => {
                Mixture::of_clusters(self.embedding, &clusters, &self.rules).held_to(self.embedding, clusters, prior)
            }
            None => Ok(mixture),
        }
    }

    pub(super) fn sample(&self, domains: usize) -> Array2<f32> {
        sample_rows(self.embedding, SEARCH_SPOTS[0].max(SEARCH_SPOTS[1] * domains), &mut stream(self.seed, u64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::{bands, grid, purity, tissue};

    #[test]
    fn the_prior_mends_what_noise_misplaces() {
        let (kinds, smoother) = (bands(40, 4), Smoother::new(&grid(40)));
        let search = Search { embedding: &tissue(&kinds, 6, 3.0, 0), rules: MixtureRules::DEFAULT, seed: 0 };
        let right = |strength| purity(&search.regions(&smoother, strength, 4, 8).unwrap().0.clusters, &kinds);
        assert!(right(Some(0.0)) < 0.97 && right(None) > 0.99);
    }
}
