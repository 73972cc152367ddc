//! Rows and columns of a square grid that are far deeper or shallower than those beside them, as a
//! leaking or blocked microfluidic channel makes them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::core::Position;
use crate::numerics::plane::PlaneIndex;
use crate::numerics::statistics::median;

pub const STRIPE_KINDS: [&str; 2] = ["column", "row"];
/// A stripe differs from its neighbours by this factor, and by this many robust deviations of the lanes.
const LEAST_RATIO: f64 = 1.5;
const DEVIATIONS: f64 = 4.0;
const FEWEST_SPOTS: usize = 8;
/// The grid's steps are measured around this many spots.
const PROBES: usize = 20_000;

pub struct Lanes {
    /// Each spot's column and row, from 0.
    pub places: Vec<[i64; 2]>,
    /// For columns and for rows: the median log ratio of a lane's depths to those beside it, and whether it is a stripe.
    lanes: [BTreeMap<i64, (f64, bool)>; 2],
}

impl Lanes {
    /// `None` unless the positions form a square grid.
    pub fn new(positions: &[Position], depths: &[f64]) -> Option<Self> {
        let places = grid_places(positions)?;
        let logs: FxHashMap<[i64; 2], f64> =
            places.iter().zip(depths).map(|(&place, depth)| (place, depth.ln_1p())).collect();
        let lanes = [0, 1].map(|axis| {
            let (scores, sides) = (
                contrasts(&places, &logs, axis, &[-2, -1, 1, 2]),
                [[-2, -1], [1, 2]].map(|steps| contrasts(&places, &logs, axis, &steps)),
            );
            let deviation = 1.4826 * median(scores.values().map(|score| score.abs()).collect()).unwrap_or(0.0);
            let bound = LEAST_RATIO.ln().max(DEVIATIONS * deviation);
            // The border of a domain differs from one side only.
            let is_stripe = |lane: i64, score: f64| {
                score.abs() > bound
                    && sides.iter().flat_map(|side| side.get(&lane)).all(|own| own * score.signum() > 0.5 * bound)
            };
            scores.into_iter().map(|(lane, score)| (lane, (score, is_stripe(lane, score)))).collect()
        });
        Some(Self { places, lanes })
    }

    pub fn ratio(&self, spot: usize, axis: usize) -> Option<f64> {
        self.lanes[axis].get(&self.places[spot][axis]).map(|(score, _)| score.exp())
    }

    pub fn is_in_stripe(&self, spot: usize) -> bool {
        (0..2).any(|axis| self.lanes[axis].get(&self.places[spot][axis]).is_some_and(|&(_, is_stripe)| is_stripe))
    }

    /// Each stripe's axis, number and ratio.
    pub fn stripes(&self) -> impl Iterator<Item = (usize, i64, f64)> {
        (0..2).flat_map(|axis| {
            self.lanes[axis].iter().filter(|(_, own)| own.1).map(move |(&lane, own)| (axis, lane, own.0.exp()))
        })
    }
}

/// Each lane's median log ratio to the spots so many `steps` beside it.
fn contrasts(places: &[[i64; 2]], logs: &FxHashMap<[i64; 2], f64>, axis: usize, steps: &[i64]) -> BTreeMap<i64, f64> {
    let contrast = |place: &[i64; 2]| {
        let beside = steps
            .iter()
            .filter_map(|step| logs.get(&std::array::from_fn(|own| place[own] + if own == axis { *step } else { 0 })));
        Some((place[axis], logs[place] - median(beside.copied().collect())?))
    };
    let mut lanes = BTreeMap::<i64, Vec<f64>>::new();
    for (lane, own) in places.par_iter().filter_map(contrast).collect::<Vec<_>>() {
        lanes.entry(lane).or_default().push(own);
    }
    lanes
        .into_iter()
        .filter(|(_, own)| own.len() >= FEWEST_SPOTS)
        .filter_map(|(lane, own)| Some((lane, median(own)?)))
        .collect()
}

/// Pixel positions are a little turned and rounded, so the two steps are averaged over many neighbours.
fn grid_places(positions: &[Position]) -> Option<Vec<[i64; 2]>> {
    let (index, probes) =
        (PlaneIndex::new(positions).ok()?, || positions.iter().step_by(positions.len().div_ceil(PROBES)));
    let pitch = median(probes().filter_map(|position| index.nearest_distances(position, 2).get(1).copied()).collect())
        .filter(|&pitch| pitch > 0.0)?;
    let mut sums = [[0.0; 3]; 2];
    for own in probes() {
        for (other, _) in index.within(own, 1.25 * pitch) {
            let step = [0, 1].map(|axis| positions[other as usize][axis] - own[axis]);
            let axis = usize::from(step[1].abs() > step[0].abs());
            if step[axis] > 0.0 {
                sums[axis] = [sums[axis][0] + step[0], sums[axis][1] + step[1], sums[axis][2] + 1.0];
            }
        }
    }
    let [[a, c], [b, d]] = sums.map(|[x, y, count]| [x / count, y / count]);
    let origin = positions[positions.len() / 2];
    let fractional: Vec<[f64; 2]> = (positions.iter().map(|[x, y]| [x - origin[0], y - origin[1]]))
        .map(|[x, y]| [d * x - b * y, a * y - c * x].map(|place| place / (a * d - b * c)))
        .collect();
    let fitting = fractional
        .iter()
        .filter(|place| place.iter().all(|at| at.abs() < 1e9 && (at - at.round()).abs() < 0.3))
        .count();
    let least = [0, 1].map(|axis| fractional.iter().map(|place| place[axis].round()).fold(f64::INFINITY, f64::min));
    (10 * fitting >= 9 * positions.len()).then(|| {
        fractional.iter().map(|place| [0, 1].map(|axis| (place[axis].round() - least[axis]).min(1e12) as i64)).collect()
    })
}
