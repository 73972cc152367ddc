//! Moves slices onto each other where they match.
//!
//! Only mutual nearest neighbours pull, so a domain that one slice alone has is not forced onto another. Each slice
//! first gets an affine map, then a small shift for each part of the space. Both are fitted on a sample of its spots.

use anyhow::Result;
use ndarray::{Array2, s};
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{evened, usual_square};
use crate::core::Graph;
use crate::numerics::by_row::{add_row, beside, change_rows, row_of, select_rows};
use crate::numerics::dense::{array, covariance, cross, flat, flat_mut, ridge, times};
use crate::numerics::kmeans::kmeans;
use crate::numerics::nearest::roughly_nearest;
use crate::numerics::random::stream;
use crate::numerics::simd::{dot, exp, largest, squared_distance};
use crate::numerics::smoothing::Smoother;
use crate::numerics::statistics::median;

const ANCHORS: usize = 1500;
/// A match is among this many nearest, or this share of a smaller slice.
const MATCHES: usize = 15;
const MATCH_SHARE: usize = 10;
/// A slice is matched with at most this many others, so that time grows in proportion to the slices.
const PARTNERS: usize = 8;
const AFFINE_ROUNDS: usize = 4;
const LOCAL_ROUNDS: usize = 4;
const REFITS: usize = 3;
const PARTS: usize = 30;
/// A match with a saved model is dropped if it is this many times as long as the median.
const FAR: f64 = 2.0;
/// The ridges, as shares of an axis's variance and of a part's weight. A looser map bends domains onto each other.
const STIFFNESS: f64 = 0.5;
const LOCAL_STIFFNESS: f64 = 0.05;

/// For each slice that moves: its anchor, the other slice, and that slice's anchor.
type Matches = Vec<Vec<(usize, usize, usize)>>;

/// Aligns the `slices` of `points` with the `fixed` anchors, or else with each other.
/// Returns some slices' aligned anchors, and each round's mismatch.
pub fn align(
    points: &mut Array2<f32>,
    slices: &[Vec<usize>],
    smoother: &Smoother,
    reach: usize,
    fixed: &[Array2<f32>],
    seed: u64,
) -> Result<(Vec<Array2<f32>>, Vec<f64>)> {
    let sampled: Vec<Vec<usize>> =
        slices.iter().map(|rows| rows.sample(&mut stream(seed, 0), ANCHORS).copied().collect()).collect();
    let anchors_in = |smoothed: &Array2<f32>| -> Vec<Array2<f32>> {
        sampled.iter().map(|rows| select_rows(smoothed, rows)).chain(fixed.iter().cloned()).collect()
    };
    let mut all =
        Anchors { moving: slices.len(), points: anchors_in(&smoother.smooth(points, reach)), mismatches: Vec::new() };
    if all.points.len() > 1 {
        for (rows, map) in slices.iter().zip(all.affine_maps()?) {
            add_to(points, rows, &times(&with_ones(&select_rows(points, rows)), &map));
        }
        for _ in 0..LOCAL_ROUNDS {
            let smoothed = smoother.smooth(points, reach).into_owned();
            all.points = anchors_in(&smoothed);
            let parts = Parts::new(&all.points, seed);
            for (rows, shifts) in slices.iter().zip(all.local_shifts(&parts)) {
                add_to(points, rows, &times(&parts.shares(select_rows(&smoothed, rows)), &shifts));
            }
        }
    }
    let kept = anchors_in(&smoother.smooth(points, reach)).into_iter().step_by(slices.len().div_ceil(PARTNERS).max(1));
    Ok((kept.collect(), all.mismatches))
}

/// A sample of each slice's spots.
struct Anchors {
    /// The first so many slices move.
    moving: usize,
    points: Vec<Array2<f32>>,
    mismatches: Vec<f64>,
}

impl Anchors {
    /// The share of a gap that a slice closes itself. Its partners close the rest.
    fn step(&self) -> f32 {
        if self.moving < self.points.len() { 1.0 } else { 1.0 - 1.0 / self.moving.min(PARTNERS + 1) as f32 }
    }

    fn partners(&self) -> Vec<(usize, usize)> {
        let (moving, all) = (self.moving, self.points.len());
        if moving < all || all <= PARTNERS + 1 {
            return (0..moving).flat_map(|own| (own + 1..all).map(move |other| (own, other))).collect();
        }
        // Near and far in the sheet, so that a few steps lead from any slice to any other.
        let stride = |link: usize| link + ((all / 2).pow(link as u32) as f64).powf(2.0 / PARTNERS as f64) as usize;
        (0..all).flat_map(|own| (0..PARTNERS / 2).map(move |link| (own, (own + stride(link)) % all))).collect()
    }

    fn matches(&mut self, softness: f32) -> Matches {
        let directions: Vec<Array2<f32>> = self.points.iter().map(|own| evened(own.clone(), softness)).collect();
        let partners = self.partners();
        let found: Vec<_> =
            partners.par_iter().map(|&(own, other)| mutual(&directions[own], &directions[other])).collect();
        let (mut matches, mut distances) = (vec![Vec::new(); self.points.len()], Vec::new());
        for ((own, other), pairs) in partners.into_iter().zip(found) {
            for (near, far, distance) in pairs {
                matches[own].push((near, other, far));
                matches[other].push((far, own, near));
                distances.push(f64::from(distance));
            }
        }
        self.mismatches.push(distances.iter().sum::<f64>() / distances.len().max(1) as f64);
        matches.truncate(self.moving);
        if self.moving < self.points.len() {
            matches.iter_mut().enumerate().for_each(|(own, matches)| self.drop_far(own, matches));
        }
        matches
    }

    /// A novel domain and one that the new slice lacks are each other's nearest, however far apart.
    fn drop_far(&self, own: usize, matches: &mut Vec<(usize, usize, usize)>) {
        let square = |&(near, other, far): &(usize, usize, usize)| {
            f64::from(squared_distance(row_of(&self.points[own], near), row_of(&self.points[other], far)))
        };
        let limit = FAR * FAR * median(matches.iter().map(square).collect()).unwrap_or(0.0);
        matches.retain(|pair| square(pair) <= limit);
    }

    /// For each anchor of a slice: how many matches it has, and the sum of the steps towards them.
    fn pulls(&self, own: usize, matches: &[(usize, usize, usize)]) -> (Array2<f32>, Array2<f32>) {
        let anchors = &self.points[own];
        let (mut counts, mut pulls) = (Array2::zeros((anchors.nrows(), 1)), Array2::zeros(anchors.dim()));
        for &(near, other, far) in matches {
            counts[(near, 0)] += 1.0;
            add_row(&mut flat_mut(&mut pulls)[near * anchors.ncols()..], 1.0, row_of(&self.points[other], far));
        }
        let pulls = (pulls - anchors * &counts) * self.step();
        (counts, pulls)
    }

    /// For each slice, what to add to its points, as a map of the point and a 1.
    fn affine_maps(&mut self) -> Result<Vec<Array2<f32>>> {
        let (start, width) = (self.points.clone(), self.points[0].ncols());
        let variance = covariance(&stacked(&start)).diagonal().column_vector().sum() / width as f64;
        let mut maps = Vec::new();
        for _ in 0..AFFINE_ROUNDS {
            let matches = self.matches(0.0);
            for _ in 0..REFITS {
                let fit = |(own, matches): (usize, &Vec<_>)| {
                    let (terms, (counts, pulls)) = (with_ones(&start[own]), self.pulls(own, matches));
                    let targets = pulls + (&self.points[own] - &start[own]) * &counts;
                    let penalty = |term| if term < width { STIFFNESS * variance * matches.len() as f64 } else { 0.0 };
                    ridge(cross(&terms, &(&terms * &counts)), &cross(&terms, &targets), penalty)
                };
                maps = matches.par_iter().enumerate().map(fit).collect::<Result<_>>()?;
                for ((anchors, start), map) in self.points.iter_mut().zip(&start).zip(&maps) {
                    *anchors = start + &times(&with_ones(start), map);
                }
            }
        }
        Ok(maps)
    }

    /// For each slice, a shift for each part.
    fn local_shifts(&mut self, parts: &Parts) -> Vec<Array2<f32>> {
        let shifts = |(own, matches): (usize, &Vec<_>), all: &Self| {
            let (shares, (counts, pulls)) = (parts.shares(all.points[own].clone()), all.pulls(own, matches));
            let (sums, weights) = (cross(&shares, &pulls), cross(&shares, &counts));
            let prior = LOCAL_STIFFNESS * matches.len().max(1) as f64 / PARTS as f64;
            Array2::from_shape_fn(sums.shape(), |(part, axis)| {
                (sums[(part, axis)] / (weights[(part, 0)] + prior)) as f32
            })
        };
        self.matches(parts.usual_square).par_iter().enumerate().map(|slice| shifts(slice, self)).collect()
    }
}

/// Overlapping parts of the space.
struct Parts {
    centres: Array2<f32>,
    usual_square: f32,
    /// The square of a part's radius.
    spread: f32,
}

impl Parts {
    fn new(anchors: &[Array2<f32>], seed: u64) -> Self {
        let all = stacked(anchors);
        let (usual_square, width) = (usual_square(&all), all.ncols());
        let points =
            evened(all.slice(s![..;anchors.len().div_ceil(4), ..]).as_standard_layout().into_owned(), usual_square);
        let (centres, parts) = kmeans(flat(&points), width, PARTS.min(points.nrows()), 10, &mut stream(seed, 1));
        let squares = flat(&points)
            .chunks_exact(width)
            .zip(parts)
            .map(|(point, part)| squared_distance(point, &centres[part as usize * width..][..width]));
        let spread = (0.5 * squares.sum::<f32>() / points.nrows() as f32).max(1e-6);
        Self { centres: array(centres, width), usual_square, spread }
    }

    /// Each point's share in each part.
    fn shares(&self, points: Array2<f32>) -> Array2<f32> {
        let mut shares = times(&evened(points, self.usual_square), &self.centres.t().as_standard_layout().into_owned());
        let squares: Vec<f32> =
            flat(&self.centres).chunks_exact(self.centres.ncols()).map(|centre| dot(centre, centre)).collect();
        change_rows(
            &mut shares,
            #[inline(always)]
            |_, shares| {
                // Less the squared distance, up to the point's own square.
                shares.iter_mut().zip(&squares).for_each(|(share, square)| *share = 2.0 * *share - square);
                let nearest = largest(shares);
                shares.iter_mut().for_each(|share| *share = exp(((*share - nearest) / self.spread).max(-30.0)));
                let total: f32 = shares.iter().sum();
                shares.iter_mut().for_each(|share| *share /= total);
            },
        );
        shares
    }
}

/// The rows of `own` and `other` that are among each other's nearest, with their distance.
fn mutual(own: &Array2<f32>, other: &Array2<f32>) -> Vec<(usize, usize, f32)> {
    let nearest = |queries: &Array2<f32>, targets: &Array2<f32>| {
        let count = MATCHES.min(targets.nrows().div_ceil(MATCH_SHARE));
        Graph::regular(queries.nrows(), roughly_nearest(queries, targets, count))
    };
    let (there, back) = (nearest(own, other), nearest(other, own));
    let pairs = there.edges().filter(|&(near, far)| back.row(far).contains(&(near as u32)));
    pairs.map(|(near, far)| (near, far, squared_distance(row_of(own, near), row_of(other, far)).sqrt())).collect()
}

fn stacked(parts: &[Array2<f32>]) -> Array2<f32> {
    array(parts.iter().flat_map(flat).copied().collect(), parts[0].ncols())
}

fn with_ones(points: &Array2<f32>) -> Array2<f32> {
    beside(points, &Array2::ones((points.nrows(), 1)))
}

fn add_to(points: &mut Array2<f32>, rows: &[usize], shifts: &Array2<f32>) {
    let width = points.ncols();
    for (place, row) in rows.iter().enumerate() {
        add_row(&mut flat_mut(points)[row * width..], 1.0, row_of(shifts, place));
    }
}
