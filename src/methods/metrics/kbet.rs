//! kBET (Büttner et al. 2019) within each label, on diffusion neighbours, as scib calls it.
//!
//! Diffusion runs from a few spots at a time, so nothing of size spots by spots is formed.

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::labelled::Labelled;
use super::mean;
use crate::core::{Csr, Outcome};
use crate::methods::clustering::{cluster_count, components, fuzzy_graph};
use crate::numerics::random::stream;
use crate::numerics::simd::{self, Line, vectorised};
use crate::numerics::top_k::{Scratch, TopK};

const GRAPH_OTHERS: usize = 49;
const SMALLEST_LABEL: usize = 11;
const LEAST_CONNECTED_SHARE: f64 = 0.75;
const STEPS: std::ops::RangeInclusive<usize> = 3..=25;
const SIGNIFICANCE: f64 = 0.05;
/// In a large study, this many spots of a label are tested.
const MOST_TESTED: usize = 1024;
/// So many walks run side by side, unless the label is so large that they would seldom meet, and not fit the cache.
const LANES: usize = 32;
const MOST_FOR_LANES: usize = 60_000;

/// 1 less the share of neighbourhoods whose mix of slices differs from their label's.
pub fn kbet(labelled: &Labelled<'_>) -> Outcome {
    let graph = fuzzy_graph(&labelled.nearest, GRAPH_OTHERS);
    let (mut members, mut places) = (vec![Vec::new(); labelled.label_count], Vec::new());
    for (row, &label) in labelled.labels.iter().enumerate() {
        places.push(members[label as usize].len() as u32);
        members[label as usize].push(row);
    }
    let testable = members
        .iter()
        .zip(labelled.by_label())
        .filter(|(rows, strata)| rows.len() >= SMALLEST_LABEL && strata.len() > 1);
    let rates = testable.map(|(rows, strata)| {
        let (label, mut walk) = (strata[0].label, Csr::new(rows.len()));
        for &row in rows {
            let within = graph.entries(row).filter(|&(other, _)| labelled.labels[other] == label);
            let (others, weights): (Vec<u32>, Vec<f32>) = within.map(|(other, weight)| (places[other], weight)).unzip();
            let total: f32 = weights.iter().sum();
            walk.push_row(&others, &weights.iter().map(|weight| weight / total).collect::<Vec<_>>());
        }
        let slices: Vec<u32> = rows.iter().map(|&row| labelled.slices[row]).collect();
        rejection_rate(labelled, label, &walk, &slices, (rows.len() / strata.len() / 4).clamp(10, 70)).unwrap_or(1.0)
    });
    mean(rates, "no label has over 10 spots and is in two slices").map(|rate| 1.0 - rate)
}

/// `None` if the label is too scattered to give neighbourhoods of `size` spots.
fn rejection_rate(labelled: &Labelled<'_>, label: u32, walk: &Csr<f32>, slices: &[u32], size: usize) -> Option<f64> {
    let count = walk.rows();
    let pieces = components(count, (0..count).flat_map(|row| walk.entries(row).map(move |(other, _)| (row, other))));
    let mut piece_sizes = vec![0; cluster_count(&pieces)];
    pieces.iter().for_each(|&piece| piece_sizes[piece as usize] += 1);
    let mut tested: Vec<usize> =
        (0..count).filter(|&row| piece_sizes.len() == 1 || piece_sizes[pieces[row] as usize] >= 3 * size).collect();
    let connected_share = Some(tested.len() as f64 / count as f64).filter(|&share| share >= LEAST_CONNECTED_SHARE)?;
    if labelled.is_large() {
        tested = tested.sample(&mut stream(labelled.effort.seed, 2 + u64::from(label)), MOST_TESTED).copied().collect();
    }

    let mut expected = vec![0.0; labelled.slice_count];
    slices.iter().for_each(|&slice| expected[slice as usize] += size as f64 / count as f64);
    let present = expected.iter().filter(|&&spots| spots > 0.0).count();
    let distribution = ChiSquared::new(present as f64 - 1.0).ok()?;
    let is_accepted = |neighbourhood: &Vec<u32>| {
        let mut observed = vec![0.0; expected.len()];
        neighbourhood.iter().for_each(|&spot| observed[slices[spot as usize] as usize] += 1.0);
        let terms = observed.iter().zip(&expected).filter(|&(_, &expected)| expected > 0.0);
        distribution.sf(terms.map(|(observed, expected)| (observed - expected).powi(2) / expected).sum())
            >= SIGNIFICANCE
    };
    let accepted = tested.par_chunks(LANES).map(|sources| {
        let found = match count > MOST_FOR_LANES {
            true => {
                sources.chunks(1).map(|one| neighbourhoods::<1>(walk, one, size)).collect::<Option<Vec<_>>>()?.concat()
            }
            false => neighbourhoods::<LANES>(walk, sources, size)?,
        };
        Some(found.iter().filter(|own| is_accepted(own)).count())
    });
    // METHOD: every spot is tested once, and those in small pieces count as rejected.
    Some(1.0 - connected_share * accepted.sum::<Option<usize>>()? as f64 / tested.len() as f64)
}

/// Each source with the `size - 1` spots that short random walks from it visit most.
fn neighbourhoods<const WALKS: usize>(walk: &Csr<f32>, sources: &[usize], size: usize) -> Option<Vec<Vec<u32>>> {
    // In whole cache lines, so that no spot's lanes straddle one more than they must.
    let mut lines = [(); 3].map(|()| vec![Line::ZERO; (walk.rows() * WALKS).div_ceil(simd::LANES)]);
    let [visits, mut current, mut next] = lines
        .each_mut()
        .map(|lines| &mut bytemuck::cast_slice_mut::<_, f32>(lines).as_chunks_mut::<WALKS>().0[..walk.rows()]);
    sources.iter().enumerate().for_each(|(lane, &source)| current[source][lane] = 1.0);
    let (mut best, mut scratch) = (TopK::new(size - 1), Scratch::default());
    for step in 1..=*STEPS.end() {
        advance(walk, current, next, visits);
        std::mem::swap(&mut current, &mut next);
        if step < *STEPS.start() {
            continue;
        }
        let mut by_source = vec![vec![0.0; walk.rows()]; sources.len()];
        for (spot, lanes) in visits.iter().enumerate() {
            by_source.iter_mut().zip(lanes).for_each(|(visits, &lane)| visits[spot] = lane);
        }
        if by_source.iter().all(|visits| visits.iter().filter(|&&visits| visits > 0.0).count() > size) {
            let nearest = |(mut visits, &source): (Vec<f32>, &usize)| {
                visits[source] = 0.0;
                best.clear();
                vectorised(
                    #[inline(always)]
                    || best.offer(&visits, 0, &mut scratch),
                );
                best.indices().chain([source as u32]).collect()
            };
            return Some(by_source.into_iter().zip(sources).map(nearest).collect());
        }
    }
    None
}

/// One step of all the walks, which is also added to `visits`.
fn advance<const WALKS: usize>(
    walk: &Csr<f32>,
    current: &[[f32; WALKS]],
    next: &mut [[f32; WALKS]],
    visits: &mut [[f32; WALKS]],
) {
    next.as_flattened_mut().fill(0.0);
    vectorised(
        #[inline(always)]
        || {
            for (row, &chances) in current.iter().enumerate() {
                if chances.iter().fold(0, |any, chance| any | chance.to_bits()) != 0 {
                    for (other, share) in walk.entries(row) {
                        let mut sums = next[other];
                        for lane in 0..WALKS {
                            sums[lane] += share * chances[lane];
                        }
                        next[other] = sums;
                    }
                }
            }
            for (visits, next) in visits.as_flattened_mut().iter_mut().zip(next.as_flattened()) {
                *visits += next;
            }
        },
    );
}
