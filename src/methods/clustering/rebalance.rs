//! Trades the halves of a large domain for a small, distinct one.
//!
//! METHOD: likelihood grows with size, so a mixture would rather split a large domain than find a small one.
//! Further domains are started where the fit is worst. Then the closest pairs are merged, with size counting for little.

use anyhow::Result;
use ndarray::{Array2, Axis};

use super::numbering::renumber;
use super::{Mixture, MixtureRules, Prior};
use crate::numerics::by_row::select_rows;
use crate::numerics::dense::{flat, narrowed, times, whitening};
use crate::numerics::simd::{dot, squared_distance};

const FEWEST_BIRTHS: usize = 3;
const ROUNDS_AFTER_BIRTH: usize = 5;
/// At 1 the cost of a merge would be Ward's, and at 0 a few stray spots would keep a domain.
const SIZE_POWER: f64 = 0.3;
/// Smoothing spreads one odd spot over its neighbours. A cluster below this size is such a speck, unless all are small.
const SPECK: f64 = 16.0;

/// `count` clusters, unless fewer survive.
pub fn rebalanced(
    embedding: &Array2<f32>,
    smoothed: &Array2<f32>,
    prior: &Prior,
    mut clusters: Vec<u32>,
    count: usize,
    rules: &MixtureRules,
) -> Result<Option<Vec<u32>>> {
    let brief = MixtureRules { max_rounds: ROUNDS_AFTER_BIRTH, ..*rules };
    for _ in 0..FEWEST_BIRTHS.max(count / 2) {
        add_cluster(smoothed, prior, &mut clusters, rules)?;
        clusters = Mixture::fit_from(smoothed, &clusters, &brief)?.clusters;
    }
    let grown = renumber(&mut clusters);
    clusters = Mixture::refine(embedding, &clusters, grown, prior, rules)?.clusters;
    let least_weight = (SPECK / clusters.len() as f64).min(0.1 / count as f64);
    while renumber(&mut clusters) > count {
        let [kept, merged] = closest_pair(&Mixture::of_clusters(smoothed, &clusters, rules), least_weight)?;
        clusters.iter_mut().filter(|cluster| **cluster == merged).for_each(|cluster| *cluster = kept);
    }
    Ok((renumber(&mut clusters) == count).then_some(clusters))
}

/// The clusters' centres under a map that makes each cluster round, and that map.
fn geometry(mixture: &Mixture) -> Result<(Array2<f32>, Array2<f32>)> {
    let map = narrowed(whitening(&mixture.covariance)?.transpose());
    Ok((times(&narrowed(mixture.means.as_ref()), &map), map))
}

/// Its centre is the neighbourhood that lies furthest from its own clusters.
fn add_cluster(smoothed: &Array2<f32>, prior: &Prior, clusters: &mut [u32], rules: &MixtureRules) -> Result<()> {
    let new = renumber(clusters) as u32;
    let (centres, map) = geometry(&Mixture::of_clusters(smoothed, clusters, rules))?;
    let (points, width) = (times(smoothed, &map), map.ncols());
    let residuals = &points - &select_rows(&centres, &clusters.iter().map(|&own| own as usize).collect::<Vec<_>>());
    let misfits = prior.smoother.smooth(&residuals, 1).map_axis(Axis(1), |misfit| misfit.dot(&misfit));
    let worst = (0..clusters.len()).max_by(|&a, &b| misfits[a].total_cmp(&misfits[b])).unwrap_or(0);
    let centre = prior.smoother.mean_at(&points, worst);
    for ((cluster, point), residual) in
        clusters.iter_mut().zip(flat(&points).chunks_exact(width)).zip(flat(&residuals).chunks_exact(width))
    {
        if squared_distance(point, &centre) < dot(residual, residual) {
            *cluster = new;
        }
    }
    Ok(())
}

/// Specks go first.
fn closest_pair(mixture: &Mixture, least_weight: f64) -> Result<[u32; 2]> {
    let ((centres, _), weights) = (geometry(mixture)?, &mixture.weights);
    let cost = |&[a, b]: &[usize; 2]| {
        let gap = &centres.row(a) - &centres.row(b);
        f64::from(gap.dot(&gap)) * (weights[a] * weights[b] / (weights[a] + weights[b])).powf(SIZE_POWER)
    };
    let has_speck = |pair: &[usize; 2]| pair.iter().any(|&cluster| weights[cluster] < least_weight);
    let pairs = (0..weights.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
    Ok(pairs
        .min_by(|a, b| has_speck(b).cmp(&has_speck(a)).then(cost(a).total_cmp(&cost(b))))
        .unwrap_or_default()
        .map(|cluster| cluster as u32))
}
