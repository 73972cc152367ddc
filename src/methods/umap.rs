//! UMAP's layout in two dimensions (McInnes et al. 2018). An epoch costs O(spots).
//!
//! METHOD: in an epoch each spot moves against where the others stood at its start. So spots move side by
//! side in SIMD lanes and on any number of threads, with one result. The lanes are pushed from a random
//! run of spots, which needs no scattered reads. The start is the first two principal components, not a spectral layout.

use anyhow::Result;
use ndarray::Array2;
use rayon::prelude::*;

use super::clustering::fuzzy_graph;
use crate::core::Csr;
use crate::numerics::dense::principal_axes;
use crate::numerics::nearest::{ExactLimit, Neighbours};
use crate::numerics::random::hash;
use crate::numerics::simd::{exp, ln, vectorised};

const LANES: usize = 64;
/// A spot's neighbours fill this many slots in proportion to their weights, and it visits the slots in turn.
const SLOTS: usize = 64;
const SLOT_STRIDE: usize = 27;
const NEGATIVES: u32 = 5;
const LONGEST_STEP: f32 = 4.0;

pub struct Umap {
    /// Counting the spot itself.
    pub neighbours: usize,
    pub min_distance: f64,
    /// Whether neighbours are by correlation, and not by Euclidean distance.
    pub by_correlation: bool,
    pub limit: ExactLimit,
    pub seed: u64,
}

/// Spots of similar strength, which is the number of edges that one follows in an epoch.
struct Block {
    strength: f64,
    /// Slot by slot, each lane's neighbour.
    slots: Vec<[u32; LANES]>,
}

type Lanes = [[f32; LANES]; 2];

impl Umap {
    pub fn layout(&self, points: Array2<f32>) -> Result<Vec<[f32; 2]>> {
        let points = &if self.by_correlation { standardised_rows(points) } else { points };
        let (spots, others) = (points.nrows(), self.neighbours - 1);
        if spots < 3 {
            return Ok((0..spots).map(|spot| [spot as f32, 0.0]).collect());
        }
        let graph = fuzzy_graph(&Neighbours::by_size(points, others, self.limit, self.seed), others);
        let strengths: Vec<f64> = (0..spots).map(|spot| graph.row_total(spot)).collect();
        let mut order: Vec<usize> = (0..spots).collect();
        order.sort_by(|&a, &b| strengths[a].total_cmp(&strengths[b]));
        let mut places = vec![0; spots];
        order.iter().zip(0u32..).for_each(|(&spot, place)| places[spot] = place);
        let blocks: Vec<Block> =
            order.par_chunks(LANES).map(|spots| Block::new(spots, &graph, &strengths, &places)).collect();

        let (start, curve, key) = (start(points, self.seed)?, fit_curve(self.min_distance), self.seed as u32);
        // The first spots come again at the end, so that a run may start anywhere.
        let mut layout: Vec<[f32; 2]> = order.iter().cycle().take(spots + LANES).map(|&spot| start[spot]).collect();
        let (epochs, mut next) = (if spots <= 10_000 { 500 } else { 200 }, layout.clone());
        for epoch in 0..epochs {
            let rate = 1.0 - epoch as f32 / epochs as f32;
            next[..spots].par_chunks_mut(LANES).zip(&blocks).enumerate().for_each(|(number, (out, block))| {
                let mut own = run_of(&layout, number * LANES);
                let [first, end] = [epoch, epoch + 1].map(|epoch| (f64::from(epoch) * block.strength) as usize);
                for round in first..end {
                    let key = hash(number as u32, hash(round as u32, key));
                    advance(&mut own, &layout, &block.slots[round * SLOT_STRIDE % SLOTS], key, curve, rate);
                }
                out.iter_mut().enumerate().for_each(|(lane, out)| *out = [own[0][lane], own[1][lane]]);
            });
            (spots..spots + LANES).for_each(|place| next[place] = next[place - spots]);
            std::mem::swap(&mut layout, &mut next);
        }
        Ok(places.into_iter().map(|place| layout[place as usize]).collect())
    }
}

impl Block {
    fn new(spots: &[usize], graph: &Csr<f32>, strengths: &[f64], places: &[u32]) -> Self {
        let mut slots = vec![[0; LANES]; SLOTS];
        for (lane, &spot) in spots.iter().enumerate() {
            let (mut weight_so_far, mut filled) = (0.0, 0);
            slots.iter_mut().for_each(|slot| slot[lane] = places[spot]);
            for (other, weight) in graph.entries(spot) {
                weight_so_far += f64::from(weight);
                let end = ((SLOTS as f64 * weight_so_far / strengths[spot]).round() as usize).clamp(filled, SLOTS);
                slots[filled..end].iter_mut().for_each(|slot| slot[lane] = places[other]);
                filled = end;
            }
        }
        Self { strength: spots.iter().map(|&spot| strengths[spot]).sum::<f64>() / spots.len() as f64, slots }
    }
}

/// Follows one edge of each lane. UMAP moves both ends of an edge and has it in both directions, so a
/// spot is pulled twice for each time that it is pushed from its random spots.
fn advance(own: &mut Lanes, layout: &[[f32; 2]], neighbours: &[u32; LANES], key: u32, [a, b]: [f32; 2], rate: f32) {
    vectorised(
        #[inline(always)]
        || {
            let near = gathered(layout, neighbours);
            for _ in 0..2 {
                nudge(
                    own,
                    &near,
                    b,
                    rate,
                    #[inline(always)]
                    |squared, power| -2.0 * a * b * power / (squared * (1.0 + a * power)),
                );
            }
            for negative in 0..NEGATIVES {
                let first = (u64::from(hash(negative, key)) * (layout.len() - LANES) as u64) >> 32;
                nudge(
                    own,
                    &run_of(layout, first as usize),
                    b,
                    rate,
                    #[inline(always)]
                    |squared, power| 2.0 * b / ((0.001 + squared) * (1.0 + a * power)),
                );
            }
        },
    );
}

#[inline(always)]
fn gathered(layout: &[[f32; 2]], spots: &[u32; LANES]) -> Lanes {
    let mut lanes = [[0.0; LANES]; 2];
    for (lane, &spot) in spots.iter().enumerate() {
        [lanes[0][lane], lanes[1][lane]] = layout[spot as usize];
    }
    lanes
}

#[inline(always)]
fn run_of(layout: &[[f32; 2]], first: usize) -> Lanes {
    let mut lanes = [[0.0; LANES]; 2];
    for (lane, spot) in layout[first..][..LANES].iter().enumerate() {
        [lanes[0][lane], lanes[1][lane]] = *spot;
    }
    lanes
}

/// `force` takes the squared distance and its power `b`.
#[inline(always)]
fn nudge([x, y]: &mut Lanes, other: &Lanes, b: f32, rate: f32, force: impl Fn(f32, f32) -> f32) {
    for lane in 0..LANES {
        let (dx, dy) = (x[lane] - other[0][lane], y[lane] - other[1][lane]);
        let squared = dx * dx + dy * dy + 1e-12;
        let force = force(squared, exp(b * ln(squared)));
        x[lane] += rate * (force * dx).clamp(-LONGEST_STEP, LONGEST_STEP);
        y[lane] += rate * (force * dy).clamp(-LONGEST_STEP, LONGEST_STEP);
    }
}

/// Euclidean distance then orders the rows as correlation does.
fn standardised_rows(mut points: Array2<f32>) -> Array2<f32> {
    for mut row in points.rows_mut() {
        row -= row.mean().unwrap_or(0.0);
        row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
    }
    points
}

/// Each axis spans 10. The jitter parts spots that coincide.
fn start(points: &Array2<f32>, seed: u64) -> Result<Vec<[f32; 2]>> {
    let axes = principal_axes(points, 2)?;
    let projected = |axis: usize| -> Vec<f32> {
        let values: Vec<f32> = points.dot(&axes.column(axis.min(axes.ncols() - 1))).to_vec();
        let (least, most) = (
            values.iter().copied().fold(f32::INFINITY, f32::min),
            values.iter().copied().fold(f32::NEG_INFINITY, f32::max),
        );
        let jitter = |spot: u32| 1e-3 * hash(2 * spot + axis as u32, seed as u32) as f32 / u32::MAX as f32;
        values
            .iter()
            .zip(0..)
            .map(|(value, spot)| 10.0 * (value - least) / (most - least).max(1e-30) + jitter(spot))
            .collect()
    };
    Ok(projected(0).into_iter().zip(projected(1)).map(Into::into).collect())
}

/// The a and b with which `1 / (1 + a d^2b)` best fits 1 up to the minimum distance and an exponential
/// decay beyond it, by damped Gauss-Newton steps.
fn fit_curve(min_distance: f64) -> [f32; 2] {
    let (mut a, mut b) = (1.0, 1.0);
    for _ in 0..100 {
        let mut sums = [0.0; 5];
        for distance in (1..300).map(|step| 3.0 * f64::from(step) / 299.0) {
            let power = distance.powf(2.0 * b);
            let value = 1.0 / (1.0 + a * power);
            let (error, by_a) = ((min_distance - distance).min(0.0).exp() - value, -power * value * value);
            let by_b = by_a * a * 2.0 * distance.ln();
            sums.iter_mut()
                .zip([by_a * by_a, by_a * by_b, by_b * by_b, by_a * error, by_b * error])
                .for_each(|(sum, term)| *sum += term);
        }
        let [aa, ab, bb, ae, be] = sums;
        let step = 0.3 / (aa * bb - ab * ab);
        (a, b) = ((a + step * (bb * ae - ab * be)).max(0.01), b + step * (aa * be - ab * ae));
    }
    [a as f32, b as f32]
}
