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
        let strength = strength.unwrap_or_else(|| {
            let kappa = agreement(smoother, clusters);
            (PER_ODDS * kappa / (1.0 - kappa)).min(STRONGEST)
        });
        (strength > 0.0 && smoother.links() > 0).then_some(Self { smoother, strength })
    }
}

/// Cohen's kappa between the clusters at the two ends of a link: 0 by chance, and 1 if all agree.
fn agreement(smoother: &Smoother, clusters: &[u32]) -> f64 {
    let (mut ends, mut borders) = (vec![0.0; cluster_count(clusters)], 0.0);
    for (row, other) in smoother.edges() {
        ends[clusters[row] as usize] += 1.0;
        borders += f64::from(clusters[row] != clusters[other]);
    }
    let links = smoother.links() as f64;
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
