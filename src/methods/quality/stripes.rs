//! Rows and columns of a square grid that are far deeper or shallower than those beside them, as a
//! leaking or blocked microfluidic channel makes them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::core::{Csr, Position};
use crate::numerics::plane::PlaneIndex;
use crate::numerics::statistics::{median, normal_p};

pub const STRIPE_KINDS: [&str; 2] = ["column", "row"];
/// A stripe differs from its neighbours by this factor, and by this many robust deviations of the lanes.
const LEAST_RATIO: f64 = 1.5;
const DEVIATIONS: f64 = 4.0;
/// The chance that noise alone lets any lane of a slice stand out from the spots on one side of it.
const FALSE_ALARMS: f64 = 0.01;
/// A spot counts as on the tissue if this much of it is covered.
const LEAST_COVER: f64 = 0.5;
const FEWEST_SPOTS: usize = 8;
/// Each is an axis and a step.
const DIRECTIONS: [(usize, i64); 4] = [(0, -1), (0, 1), (1, -1), (1, 1)];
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
        let logs: Logs = places.iter().zip(depths).map(|(&place, depth)| (place, depth.ln_1p())).collect();
        let (ratios, allowance) = (
            [0, 1].map(|axis| Contrasts::new(&places, &logs, axis, &[-2, -1, 1, 2], 0.0)),
            rim_allowance(&places, &logs),
        );
        let tests = ratios.iter().map(|own| own.lanes.len()).sum::<usize>() as f64;
        let lanes = [0, 1].map(|axis| {
            let sides = [[-3, -2, -1], [1, 2, 3]].map(|steps| Contrasts::new(&places, &logs, axis, &steps, allowance));
            let scores = || ratios[axis].lanes.iter().map(|(&lane, &(score, _))| (lane, score));
            let bound = LEAST_RATIO.ln().max(DEVIATIONS * robust_deviation(scores().map(|(_, score)| score)));
            // The border of a domain differs from one side only. An outermost lane has only one, which must suffice.
            let is_stripe = |lane: i64, score: f64| {
                let sides: Vec<(f64, f64)> = sides.iter().filter_map(|side| side.of(lane)).collect();
                let stands_out = |&(own, p): &(f64, f64)| {
                    own * score.signum() > bound / sides.len() as f64 && p * tests < FALSE_ALARMS
                };
                score.abs() > bound && !sides.is_empty() && sides.iter().all(stands_out)
            };
            scores().map(|(lane, score)| (lane, (score, is_stripe(lane, score)))).collect()
        });
        Some(Self { places, lanes })
    }

    /// A faulty channel changes how much is counted, not what. A lane that has other features than both its sides is a thin layer.
    pub fn without_layers(mut self, counts: &Csr<u32>) -> Self {
        for (axis, lane, _) in self.stripes().collect::<Vec<_>>() {
            let totals = |step: i64| {
                let mut totals = vec![0.0; counts.columns];
                let rows = (0..counts.rows()).filter(|&row| self.places[row][axis] == lane + step);
                rows.flat_map(|row| counts.entries(row)).for_each(|(column, count)| totals[column] += f64::from(count));
                totals
            };
            let own = totals(0);
            let is_other = |side: i64| {
                let next = totals(side);
                let ((found, error), (usual, _)) = (unlikeness(&own, &next)?, unlikeness(&next, &totals(2 * side))?);
                Some(found > 2.0 * usual.max(0.0) + DEVIATIONS * error)
            };
            let sides: Vec<bool> = [-1, 1].into_iter().filter_map(is_other).collect();
            if !sides.is_empty() && !sides.contains(&false) {
                self.lanes[axis].entry(lane).and_modify(|(_, is_stripe)| *is_stripe = false);
            }
        }
        self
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

/// How far two sets of totals differ beyond the noise of counting, on a scale that does not depend on their depths; and its error.
fn unlikeness(first: &[f64], second: &[f64]) -> Option<(f64, f64)> {
    let [own, other] = [first, second].map(|totals| totals.iter().sum::<f64>());
    let (part, pairs) = (own / (own + other), first.iter().zip(second).filter(|&(a, b)| a + b > 1.0));
    let squares: Vec<f64> =
        pairs.map(|(a, b)| (a - part * (a + b)).powi(2) / ((a + b) * part * (1.0 - part))).collect();
    let (features, depth) = (squares.len() as f64, own * (1.0 - part));
    (depth > 0.0).then(|| ((squares.iter().sum::<f64>() - features) / depth, (2.0 * features).sqrt() / depth))
}

type Logs = FxHashMap<[i64; 2], f64>;

/// The log ratios of the spots' depths to those beside them.
struct Contrasts {
    /// Each lane's median, and its number of spots.
    lanes: BTreeMap<i64, (f64, usize)>,
    /// Of a single spot's ratio.
    deviation: f64,
}

impl Contrasts {
    /// Against the spots so many `steps` away. A spot on the tissue's rim may be shallower by the `allowance`.
    fn new(places: &[[i64; 2]], logs: &Logs, axis: usize, steps: &[i64], allowance: f64) -> Self {
        let contrast = |place: &[i64; 2]| {
            let ratio =
                logs[place] - median(steps.iter().filter_map(|&step| beside(logs, place, axis, step)).collect())?;
            let is_excused = ratio < 0.0 && allowance > 0.0 && is_on_rim(logs, place);
            Some((place[axis], ratio, if is_excused { (ratio + allowance).min(0.0) } else { ratio }))
        };
        let (spots, mut lanes) =
            (places.par_iter().filter_map(contrast).collect::<Vec<_>>(), BTreeMap::<_, Vec<_>>::new());
        spots.iter().for_each(|&(lane, _, excused)| lanes.entry(lane).or_default().push(excused));
        let long = lanes.into_iter().map(|(lane, own)| (lane, own.len(), own)).filter(|own| own.1 >= FEWEST_SPOTS);
        Self {
            lanes: long.filter_map(|(lane, length, own)| Some((lane, (median(own)?, length)))).collect(),
            deviation: robust_deviation(spots.iter().map(|&(_, ratio, _)| ratio)),
        }
    }

    /// A lane's median, and the chance that so few spots give one as large.
    fn of(&self, lane: i64) -> Option<(f64, f64)> {
        let &(score, spots) = self.lanes.get(&lane)?;
        let error = self.deviation * (std::f64::consts::FRAC_PI_2 / spots as f64).sqrt();
        Some((score, normal_p(score / error.max(1e-9))))
    }
}

/// Around zero.
fn robust_deviation(values: impl Iterator<Item = f64>) -> f64 {
    1.4826 * median(values.map(f64::abs).collect()).unwrap_or(0.0)
}

fn beside(logs: &Logs, place: &[i64; 2], axis: usize, step: i64) -> Option<f64> {
    logs.get(&std::array::from_fn(|own| place[own] + if own == axis { step } else { 0 })).copied()
}

fn is_on_rim(logs: &Logs, place: &[i64; 2]) -> bool {
    DIRECTIONS.iter().any(|&(axis, step)| beside(logs, place, axis, step).is_none())
}

/// How much shallower, as a logarithm, a spot may be for lying on the rim: by its bare part, or as much as the whole rim is.
fn rim_allowance(places: &[[i64; 2]], logs: &Logs) -> f64 {
    let deficit = |place: &[i64; 2]| {
        let inward = DIRECTIONS.into_iter().filter(|&(axis, step)| beside(logs, place, axis, -step).is_none());
        Some(median(inward.filter_map(|(axis, step)| beside(logs, place, axis, 2 * step)).collect())? - logs[place])
    };
    median(places.par_iter().filter_map(deficit).collect()).unwrap_or(0.0).max(-LEAST_COVER.ln())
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numerics::random::stream;

    /// The stripes of a square of tissue, or of the disc inside it. `factor` takes a spot's place and its distance from the rim.
    fn stripes(side: i64, is_disc: bool, seed: u64, factor: impl Fn([i64; 2], f64) -> f64) -> Vec<(usize, i64)> {
        let (random, middle) = (&mut stream(seed, 0), 0.5 * (side - 1) as f64);
        let (mut positions, mut depths) = (Vec::new(), Vec::new());
        for place in (0..side * side).map(|spot| [spot % side, spot / side]) {
            let [x, y] = place.map(|own| (own as f64 - middle).abs());
            let inside = middle + 0.4 - if is_disc { x.hypot(y) } else { x.max(y) };
            if inside > 0.0 {
                let noise: f64 = random.sample(rand_distr::StandardNormal);
                positions.push(place.map(|own| own as f64));
                depths.push(1000.0 * factor(place, inside) * (0.4 * noise).exp());
            }
        }
        Lanes::new(&positions, &depths).unwrap().stripes().map(|(axis, lane, _)| (axis, lane)).collect()
    }

    #[test]
    fn noise_borders_and_a_shallow_rim_are_no_stripes() {
        let tissues: [&dyn Fn([i64; 2], f64) -> f64; 4] = [
            &|_, _| 1.0,
            &|[column, _], _| if column < 5 { 0.3 } else { 1.0 },
            &|_, inside| if inside < 1.0 { 0.3 } else { 1.0 },
            &|[column, _], _| if column == 0 { 0.5 } else { 1.0 },
        ];
        for (number, tissue) in tissues.into_iter().enumerate() {
            for (side, is_disc) in [(10, false), (16, false), (16, true), (30, true), (50, false)] {
                let alarms = (0..100).filter(|&seed| !stripes(side, is_disc, seed, tissue).is_empty()).count();
                assert!(alarms <= 2, "tissue {number}, side {side}: {alarms} of 100");
            }
        }
    }

    #[test]
    fn faulty_lanes_are_found_also_at_the_edge() {
        for (side, lane, factor) in
            [(16, 7, 3.0), (16, 7, 0.3), (50, 20, 2.0), (50, 0, 3.0), (50, 0, 0.1), (50, 1, 0.1)]
        {
            let faulty = |[_, row]: [i64; 2], _| if row == lane { factor } else { 1.0 };
            let found = (0..50).filter(|&seed| stripes(side, false, seed, faulty) == [(1, lane)]).count();
            assert!(found >= 47, "lane {lane} of {side} at {factor}: {found} of 50");
        }
    }
}
