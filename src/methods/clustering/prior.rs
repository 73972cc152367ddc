//! The Potts prior that neighbours share a domain, and its strength.

use super::cluster_count;
use crate::numerics::smoothing::Smoother;

/// METHOD: the strength is this many times the odds that neighbours agree without the prior, beyond chance.
/// Thin zones then get next to none, and wide regions the most, at which a lone spot no longer has a say.
const PER_ODDS: f64 = 6.0;
const STRONGEST: f64 = 30.0;

pub struct Prior<'a> {
    pub smoother: &'a Smoother,
    /// The log-odds that a domain gains where all the neighbours have it.
    pub strength: f64,
}

impl<'a> Prior<'a> {
    /// Unless it is given, the strength is measured on `clusters`, found without a prior. At 0 there is no prior.
    pub fn new(smoother: &'a Smoother, strength: Option<f64>, clusters: &[u32]) -> Option<Self> {
        let ends = || smoother.edges().map(|(row, other)| (clusters[row], clusters[other]));
        let strength = strength.unwrap_or_else(|| strength_for(agreement(ends(), cluster_count(clusters))));
        (strength > 0.0 && smoother.links() > 0).then_some(Self { smoother, strength })
    }
}

pub(super) fn strength_for(agreement: f64) -> f64 {
    (PER_ODDS * agreement / (1.0 - agreement)).clamp(0.0, STRONGEST)
}

/// Cohen's kappa between the clusters at the two ends of some links: 0 by chance, and 1 if all agree.
pub(super) fn agreement(links: impl Iterator<Item = (u32, u32)>, clusters: usize) -> f64 {
    let (mut ends, mut borders) = (vec![0.0; clusters], 0.0);
    for (own, other) in links {
        ends[own as usize] += 1.0;
        borders += f64::from(own != other);
    }
    let links: f64 = ends.iter().sum();
    let by_chance = links - ends.iter().map(|ends| ends * ends).sum::<f64>() / links;
    if by_chance > 0.0 { 1.0 - borders / by_chance } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::hash;
    use crate::numerics::synthetic::{bands, grid};

    #[test]
    fn wide_regions_get_a_strong_prior_and_scattered_kinds_none() {
        let smoother = Smoother::new(&grid(60));
        let strength = |clusters: &[u32]| Prior::new(&smoother, None, clusters).map_or(0.0, |prior| prior.strength);
        assert_eq!(strength(&bands(60, 3)), STRONGEST);
        assert!((2.0..10.0).contains(&strength(&bands(60, 20).iter().map(|band| band % 2).collect::<Vec<_>>())));
        assert!(strength(&(0..3600).map(|spot| hash(spot, 0) % 3).collect::<Vec<_>>()) < 0.2);
    }
}
