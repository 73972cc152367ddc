//! Nested partitions, coarser and finer than the domains.
//!
//! METHOD: each step merges the two clusters, or halves the one, that leaves the least sum of squares (Ward 1963).
//! A halving counts by how far its halves are regions, or a large domain's noise would outweigh a small distinct region.

use anyhow::Result;
use ndarray::Array2;
use rayon::prelude::*;

use super::prior::agreement;
use super::regions::SEARCH_SPOTS;
use super::{Mixture, Prior, QUICK_STARTS, Search, cluster_count};
use crate::numerics::by_row::{centre, mean_of_rows, select_rows};
use crate::numerics::dense::flat;
use crate::numerics::kmeans::{kmeans, kmeans_from};
use crate::numerics::random::{sample_rows, stream};
use crate::numerics::simd::squared_distance;
use crate::numerics::smoothing::Smoother;

/// Cleaner halves show a stronger prior, which cleans them further.
const REFINEMENTS: usize = 3;
/// Where no halves are regions, as without positions, the sum of squares alone decides.
const LEAST_COHERENCE: f64 = 0.01;

struct Cluster {
    size: f64,
    mean: Vec<f32>,
}

impl Cluster {
    fn new(points: &Array2<f32>, rows: &[usize]) -> Self {
        Self { size: rows.len() as f64, mean: mean_of_rows(points, rows) }
    }

    /// What merging the two adds to the sum of squares.
    fn cost(&self, other: &Self) -> f64 {
        f64::from(squared_distance(&self.mean, &other.mean)) * self.size * other.size
            / (self.size + other.size).max(1.0)
    }
}

/// A cluster's rows in two parts, the larger first, and what parting them gains.
struct Halves {
    rows: [Vec<usize>; 2],
    gain: f64,
}

/// The partitions into 2 clusters, 3 and so on, up to one fewer than `domains` has.
pub fn coarser(embedding: &Array2<f32>, domains: &[u32]) -> Vec<Vec<u32>> {
    let mut clusters: Vec<Cluster> = members(domains).iter().map(|rows| Cluster::new(embedding, rows)).collect();
    let mut levels: Vec<Vec<u32>> = Vec::new();
    while clusters.len() > 2 {
        let pairs = (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let costs = pairs.map(|(a, b)| (clusters[a].cost(&clusters[b]), a, b));
        let (_, kept, merged) = costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let (gone, own) = (clusters.remove(merged), &mut clusters[kept]);
        own.size += gone.size;
        let share = (gone.size / own.size.max(1.0)) as f32;
        own.mean.iter_mut().zip(gone.mean).for_each(|(mean, other)| *mean += share * (other - *mean));
        let number =
            |&old: &u32| if old as usize == merged { kept as u32 } else { old - u32::from(old as usize > merged) };
        levels.push(levels.last().map_or(domains, Vec::as_slice).iter().map(number).collect());
    }
    levels.reverse();
    levels
}

impl Search<'_> {
    /// The partitions into one more cluster than `domains` has, two more and so on, up to `most` clusters.
    /// They end early if the spots of every cluster are all the same.
    pub fn finer(&self, smoother: Option<&Smoother>, domains: &[u32], most: usize) -> Result<Vec<Vec<u32>>> {
        let mut levels: Vec<Vec<u32>> = Vec::new();
        if cluster_count(domains) >= most {
            return Ok(levels);
        }
        let halve = |rows: &Vec<usize>| self.halves(smoother, rows);
        let mut candidates: Vec<Halves> = members(domains).par_iter().map(halve).collect::<Result<_>>()?;
        while candidates.len() < most {
            let best = (0..candidates.len()).min_by(|&a, &b| candidates[b].gain.total_cmp(&candidates[a].gain));
            let Some(best) = best.filter(|&best| candidates[best].gain > 0.0) else { break };
            let (mut level, [kept, new]) =
                (levels.last().map_or(domains, Vec::as_slice).to_vec(), &candidates[best].rows);
            new.iter().for_each(|&row| level[row] = candidates.len() as u32);
            levels.push(level);
            let (kept, new) = rayon::join(|| halve(kept), || halve(new));
            candidates[best] = kept?;
            candidates.push(new?);
        }
        Ok(levels)
    }

    /// The best of some k-means, refined under the prior unless that wipes out a half.
    fn halves(&self, smoother: Option<&Smoother>, rows: &[usize]) -> Result<Halves> {
        let (mut points, width) = (select_rows(self.embedding, rows), self.embedding.ncols());
        if rows.len() < 2 {
            return Ok(Halves { rows: Default::default(), gain: 0.0 });
        }
        centre(&mut points);
        let gain_of = |points: &Array2<f32>, sides: &[u32]| match &members(sides)[..] {
            [first, second] => Cluster::new(points, first).cost(&Cluster::new(points, second)),
            _ => 0.0,
        };
        let random = &mut stream(self.seed, 0);
        let sample = sample_rows(&points, SEARCH_SPOTS[0], random);
        let starts = (0..QUICK_STARTS).map(|_| kmeans(flat(&sample), width, 2, self.rules.kmeans_rounds, random));
        let starts = starts.map(|(centres, sides)| (gain_of(&sample, &sides), centres));
        let centres = starts.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1;
        let mut sides = kmeans_from(flat(&points), width, centres, 0).1;
        let smoother = smoother.map(|smoother| smoother.among(rows));
        let mut last_strength = 0.0;
        for _ in 0..REFINEMENTS {
            let prior = smoother.as_ref().and_then(|smoother| Prior::new(smoother, None, &sides));
            let Some(prior) = prior.filter(|prior| prior.strength > last_strength) else { break };
            last_strength = prior.strength;
            let refined = Mixture::refine(&points, &sides, 2, &prior, &self.rules)?.clusters;
            if gain_of(&points, &refined) > 0.0 {
                sides = refined;
            }
        }
        let ends = smoother.iter().flat_map(Smoother::edges).map(|(row, other)| (sides[row], sides[other]));
        let coherence = agreement(ends, 2).max(0.0).powi(2) + LEAST_COHERENCE;
        let side = |side| rows.iter().zip(&sides).filter(|&(_, &own)| own == side).map(|(&row, _)| row).collect();
        let mut rows: [Vec<usize>; 2] = [0, 1].map(side);
        rows.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        Ok(Halves { rows, gain: coherence * gain_of(&points, &sides) })
    }
}

fn members(clusters: &[u32]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); cluster_count(clusters)];
    clusters.iter().enumerate().for_each(|(row, &cluster)| members[cluster as usize].push(row));
    members
}

#[cfg(test)]
mod tests {
    use super::super::MixtureRules;
    use super::*;
    use crate::numerics::synthetic::{bands, grid, purity, tissue};

    #[test]
    fn levels_nest_and_the_finer_ones_find_what_was_lumped() {
        let kinds = bands(36, 6);
        let (embedding, domains) =
            (tissue(&kinds, 8, 6.0, 0), kinds.iter().map(|&kind| kind.min(3)).collect::<Vec<_>>());
        let search = Search { embedding: &embedding, rules: MixtureRules::DEFAULT, seed: 0 };
        let finer = search.finer(Some(&Smoother::new(&grid(36))), &domains, 8).unwrap();
        let levels = [coarser(&embedding, &domains), vec![domains], finer].concat();
        assert_eq!(levels.iter().map(|level| cluster_count(level)).collect::<Vec<_>>(), [2, 3, 4, 5, 6, 7, 8]);
        assert!(levels.windows(2).all(|pair| purity(&pair[1], &pair[0]) == 1.0));
        assert!(purity(&levels[4], &kinds) > 0.99);
    }

    #[test]
    fn equal_spots_are_not_split() {
        let search = Search { embedding: &Array2::ones((10, 3)), rules: MixtureRules::DEFAULT, seed: 0 };
        assert!(search.finer(None, &[0; 10], 4).unwrap().is_empty());
    }
}
