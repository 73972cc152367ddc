//! Finds a region that a condition has changed so much that it no longer lies with its like in another condition.
//!
//! Such a region and its counterpart are each found in one condition only, and have the same tissue around them.
//! A region that is new has no counterpart, since the tissue around it is in both conditions.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rayon::prelude::*;

use super::slice::Slice;
use crate::core::Labels;
use crate::methods::niches::Niches;
use crate::numerics::by_row::row_of;
use crate::numerics::dense::{cross, narrowed};
use crate::numerics::simd::squared_distance;

/// A condition lacks a niche if that has under this share of its size in the other condition.
const LACKING: f32 = 0.2;
/// A region's surroundings are where random walks of this many steps from it end.
const STEPS: usize = 3;
/// Two regions have the same surroundings from this Bhattacharyya coefficient on.
const LEAST_OVERLAP: f32 = 0.85;
/// The cosine of an effect with what sets the counterpart apart from its surroundings. Below this range the region
/// has lost the counterpart's marks, and is other tissue. Above it, little of those marks would be left without the effect.
const COSINES: std::ops::Range<f32> = -0.4..0.7;

/// The effect may hold this share of the pattern of the counterpart's condition. More would be missed in the embedding.
const MOST_PATTERN: f32 = 0.06;
/// A counterpart has this share of its condition's spots. A single niche can be lacking by chance.
const LEAST_SHARE: f32 = 0.04;
/// A counterpart is whole once it has this much of its region's share.
const NEARLY_ALL: f32 = 0.8;
/// The niches of one region lie in one direction from their slices' means, from this cosine on.
const SAME_DIRECTION: f32 = 0.7;

/// One slice's niches.
struct Census {
    condition: u32,
    sizes: Array1<f32>,
    /// Niches by components.
    sums: Array2<f32>,
    /// Niches by niches: how many walks from one end in the other.
    walks: Array2<f32>,
}

/// The slices of one condition, beside another.
struct Side<'a> {
    slices: Vec<&'a Census>,
    /// 1 for each niche that both conditions have, and otherwise 0.
    shared: &'a Array1<f32>,
    /// The niches that only this one has. A region is 1 for each of its niches.
    regions: Vec<Array1<f32>>,
}

/// The direction, in the components, of the strongest such change. `conditions` has a code for each slice.
pub fn strongest_effect(slices: &[Slice], conditions: &Labels, niches: &Niches) -> Option<Array1<f32>> {
    let known: Vec<(usize, u32)> = conditions.known().collect();
    let censuses: Vec<Census> =
        known.par_iter().map(|&(slice, own)| Census::new(&slices[slice], own, niches)).collect();
    let count = conditions.names.len() as u32;
    let pairs = (0..count).flat_map(|first| (0..first).map(move |second| [first, second]));
    let effects = pairs.flat_map(|pair| {
        let members =
            pair.map(|condition| censuses.iter().filter(|own| own.condition == condition).collect::<Vec<_>>());
        let shares = members.each_ref().map(|own| normalised(sizes(own)));
        let is_own = |side: usize, niche: usize| shares[1 - side][niche] < LACKING * shares[side][niche];
        let shared = Array1::from_shape_fn(niches.count(), |niche| f32::from(!is_own(0, niche) && !is_own(1, niche)));
        let sides = [0, 1].map(|side| Side {
            slices: members[side].clone(),
            shared: &shared,
            regions: regions(niches, &means(&members[side]), |niche| is_own(side, niche)),
        });
        let of_side = |side: usize| {
            let (own, other) = (&sides[side], &sides[1 - side]);
            own.regions.iter().filter_map(move |region| own.effect(region, other))
        };
        of_side(0).chain(of_side(1)).collect::<Vec<_>>()
    });
    effects.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, direction)| direction)
}

impl Census {
    fn new(slice: &Slice, condition: u32, niches: &Niches) -> Self {
        let members = Array2::from_shape_fn((slice.rows.len(), niches.count()), |(row, niche)| {
            f32::from(niches.codes[slice.rows[row]] as usize == niche)
        });
        let walked = (0..STEPS).fold(members.clone(), |walked, _| slice.smoother.around(&walked));
        let [sums, walks] = [&slice.rest, &walked].map(|values| narrowed(cross(&members, values).as_ref()));
        Self { condition, sizes: members.sum_axis(Axis(0)), sums, walks }
    }
}

impl Side<'_> {
    /// If the region has a counterpart on the other side: how much variance their difference makes, and its direction.
    fn effect(&self, region: &Array1<f32>, other: &Self) -> Option<(f32, Array1<f32>)> {
        let counterpart = other.region_within(&self.surroundings(region), self.share(region))?;
        let marks = other.contrast(&counterpart);
        let effect = self.contrast(region) - &marks;
        let (square, share) = (effect.dot(&effect), self.share(region).min(other.share(&counterpart)));
        let direction = effect / square.sqrt();
        let is_effect = COSINES.contains(&cosine(direction.view(), marks.view()))
            && other.share(&counterpart) >= LEAST_SHARE
            && other.pattern_along(&direction) <= MOST_PATTERN;
        is_effect.then_some((share * square, direction))
    }

    /// The union of regions that has these surroundings, if there is one. A thick layer comes in several, which
    /// are added until they have about this share of the spots.
    fn region_within(&self, surroundings: &Array1<f32>, share: f32) -> Option<Array1<f32>> {
        let (mut union, mut best) = (Array1::zeros(surroundings.len()), 0.0);
        loop {
            let wider = self.regions.iter().filter(|region| region.dot(&union) == 0.0).map(|region| region + &union);
            let scored = wider.map(|own| ((self.surroundings(&own) * surroundings).mapv(f32::sqrt).sum(), own));
            match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((overlap, wider)) if overlap > best && self.share(&union) < NEARLY_ALL * share => {
                    (union, best) = (wider, overlap)
                }
                _ => return (best >= LEAST_OVERLAP).then_some(union),
            }
        }
    }

    /// Each shared niche's part of the tissue around a region.
    fn surroundings(&self, region: &Array1<f32>) -> Array1<f32> {
        let walks = self.slices.iter().fold(Array1::zeros(region.len()), |sum, own| sum + region.dot(&own.walks));
        normalised(walks * self.shared)
    }

    /// The share of the variance between niches that lies along a direction.
    fn pattern_along(&self, direction: &Array1<f32>) -> f32 {
        let (means, sizes) = (means(&self.slices), sizes(&self.slices));
        sizes.dot(&means.dot(direction).pow2()) / sizes.dot(&means.pow2()).sum()
    }

    /// A region's mean components less those of its surroundings. That is taken within slices, and so has no batch effect.
    fn contrast(&self, region: &Array1<f32>) -> Array1<f32> {
        let (mut sum, mut spots) = (Array1::zeros(self.slices[0].sums.ncols()), f32::MIN_POSITIVE);
        for own in &self.slices {
            let (size, around) = (region.dot(&own.sizes), normalised(region.dot(&own.walks) * self.shared));
            if around.sum() > 0.0 {
                sum += &(region - around * size / own.sizes.mapv(|size| size.max(1.0))).dot(&own.sums);
                spots += size;
            }
        }
        sum / spots
    }

    fn share(&self, region: &Array1<f32>) -> f32 {
        region.dot(&normalised(sizes(&self.slices)))
    }
}

fn sizes(slices: &[&Census]) -> Array1<f32> {
    slices.iter().map(|own| own.sizes.clone()).reduce(|sum, own| sum + own).unwrap_or_default()
}

/// Niches by components.
fn means(slices: &[&Census]) -> Array2<f32> {
    let sums = slices.iter().map(|own| own.sums.clone()).reduce(|sum, own| sum + own).unwrap_or_default();
    sums / sizes(slices).mapv(|size| size.max(1.0)).insert_axis(Axis(1))
}

fn cosine(first: ArrayView1<'_, f32>, second: ArrayView1<'_, f32>) -> f32 {
    first.dot(&second) / (first.dot(&first) * second.dot(&second)).sqrt()
}

/// Joins a condition's own niches that lie in one direction, and nearer to each other than either is to any other niche.
fn regions(niches: &Niches, means: &Array2<f32>, is_own: impl Fn(usize) -> bool) -> Vec<Array1<f32>> {
    let distance = |a: usize, b: usize| squared_distance(row_of(&niches.centres, a), row_of(&niches.centres, b));
    let (own, others): (Vec<usize>, Vec<usize>) = (0..niches.count()).partition(|&niche| is_own(niche));
    let clearance = |niche: usize| others.iter().map(|&other| distance(niche, other)).fold(f32::INFINITY, f32::min);
    let mut regions: Vec<Array1<f32>> = Vec::new();
    for &niche in &own {
        let is_alike = |other: usize| {
            distance(niche, other) < clearance(niche).min(clearance(other))
                && cosine(means.row(niche), means.row(other)) > SAME_DIRECTION
        };
        let is_near = |region: &mut Array1<f32>| own.iter().any(|&other| region[other] > 0.0 && is_alike(other));
        let mut joined =
            regions.extract_if(.., is_near).fold(Array1::zeros(niches.count()), |sum, region| sum + region);
        joined[niche] = 1.0;
        regions.push(joined);
    }
    regions
}

fn normalised(values: Array1<f32>) -> Array1<f32> {
    let total = values.sum().max(f32::MIN_POSITIVE);
    values / total
}
