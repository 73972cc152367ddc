//! The default method: smooth each slice as much as its noise asks, then align the slices where they match.
//!
//! METHOD: all of it is ours; docs/weave.md has the equations. Every step is linear in the spots.

mod alignment;
mod correction;
mod counterparts;
mod evening;
mod pattern;
mod placement;
mod reach;
mod slice;

pub use alignment::Kinship;
pub use correction::Correction;
pub use placement::{Placed, Placement};
pub use slice::Input;

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::niches::Niches;
use crate::core::model::Weave;
use crate::core::{Labels, Spots};
use crate::numerics::by_row::{centre, put_rows};
use crate::numerics::dense::{array, narrowed, widened};
use crate::numerics::random::{sample_rows, stream};
use crate::numerics::statistics::median;
use alignment::{ANCHORS, Matching, ROUNDS, Target};
use evening::{evened, usual_square};
use pattern::Pattern;
use slice::Slice;

/// The embedding's dimensions.
const WIDTH: usize = 30;
const LEAST_GAIN: f32 = 0.25;
/// The embedding is fitted again for each effect of a condition that is left out, but no more often than this.
const MOST_EFFECTS: usize = 6;

pub struct Woven {
    pub model: Weave,
    pub embedding: Array2<f32>,
    /// Of each slice.
    pub kinships: Vec<Kinship>,
    /// The mean distance between matched spots in each round of alignment.
    pub mismatches: Vec<f64>,
    /// With conditions: the niches before any of their effects was left out.
    pub niches: Option<Niches>,
}

impl Weave {
    /// The reach is measured, unless it is given. It is 0 if the spots have no pattern.
    ///
    /// Given each slice's condition, it leaves out the directions in which one has moved a region from its counterpart.
    pub fn fit(
        spots: &Spots,
        input: Input,
        conditions: Option<&Labels>,
        reach: Option<f64>,
        seed: u64,
    ) -> Result<Woven> {
        let (width, mut slices) = (input.components.ncols(), Slice::each(spots, input)?);
        let (mut first_niches, mut effects) = (None, Vec::new());
        loop {
            let woven = Self::of_slices(&slices, WIDTH.min(width - effects.len()), reach, seed)?;
            let Some(conditions) = conditions else { return Ok(woven) };
            let niches = Niches::new(&woven.embedding, seed);
            let effect = counterparts::strongest_effect(&slices, conditions, &niches);
            first_niches = first_niches.or(Some(niches));
            let Some(direction) = effect.filter(|_| effects.len() < MOST_EFFECTS.min(width / 2)) else {
                return Ok(Woven { niches: first_niches, model: Self { effects, ..woven.model }, ..woven });
            };
            slices.iter_mut().for_each(|slice| slice.leave_out(&direction));
            effects.push(direction.to_vec());
        }
    }

    fn of_slices(slices: &[Slice], dimensions: usize, reach: Option<f64>, seed: u64) -> Result<Woven> {
        let (width, weights) = (slices[0].rest.ncols(), weights(slices));
        let sized =
            slices.iter().zip(&weights).map(|(slice, weight)| (&slice.pattern, weight * slice.rows.len() as f64));
        let pattern = Pattern::pooled(sized, width);
        let reach = match reach {
            Some(reach) => reach,
            None => reach::measure(slices, &weights, &narrowed(pattern.directions()?.as_ref()), seed),
        };
        let (axes, variances) = pattern.axes(reach, dimensions)?;
        let origin = mean_components(slices.iter()).insert_axis(Axis(0));
        let mut model = Self {
            axes,
            variances,
            reach,
            origin,
            usual_square: 0.0,
            gains: Array2::default((0, 0)),
            effects: Vec::new(),
        };

        let mut points: Vec<Array2<f32>> = slices.par_iter().map(|slice| slice.points(&model)).collect();
        let (kinships, mismatches) = align_in_turn(slices, &mut points, &model.axes, seed)?;
        let mut embedding = Array2::zeros((slices.iter().map(|slice| slice.rows.len()).sum(), model.axes.ncols()));
        slices.iter().zip(points).for_each(|(slice, points)| put_rows(&mut embedding, &slice.rows, &points));
        centre(&mut embedding);
        model.usual_square = usual_square(&embedding);
        let mut embedding = evened(embedding, model.usual_square);
        model.gains = gains(&embedding);
        embedding *= &model.gains;
        Ok(Woven { embedding, model, kinships, mismatches, niches: None })
    }
}

/// Wiener's filter, with the weakest axis taken for noise. A tissue of few patterns leaves many such axes, which
/// together would decide which spots are nearest. A floor keeps the step reversible.
fn gains(embedding: &Array2<f32>) -> Array2<f32> {
    let variances = embedding.var_axis(Axis(0), 0.0).insert_axis(Axis(0));
    let noise = variances.fold(f32::INFINITY, |least, &own| least.min(own));
    variances.mapv(|variance| (1.0 - noise / variance).max(LEAST_GAIN))
}

/// A slice that is noisier than most, as a shallow one is, counts by the precision of its covariances.
fn weights(slices: &[Slice]) -> Vec<f64> {
    let usual = median(slices.iter().map(Slice::noise).collect()).unwrap_or(0.0);
    let weight = |noise: f64| if noise > usual && usual > 0.0 { (usual / noise).powi(2) } else { 1.0 };
    slices.iter().map(Slice::noise).map(weight).collect()
}

fn mean_components<'a>(slices: impl Iterator<Item = &'a Slice> + Clone) -> Array1<f32> {
    let spots: usize = slices.clone().map(|slice| slice.rows.len()).sum();
    let shares = slices.map(|slice| &slice.mean * (slice.rows.len() as f32 / spots as f32));
    shares.reduce(|sum, share| sum + share).unwrap_or_default()
}

/// The most varied slice stays. Each further one joins all those before it, so two that overlap only through a third
/// are never matched with each other. Also returns each round's mismatch, as a mean over the slices.
fn align_in_turn(
    slices: &[Slice],
    points: &mut [Array2<f32>],
    axes: &Array2<f32>,
    seed: u64,
) -> Result<(Vec<Kinship>, Vec<f64>)> {
    let (random, varieties) =
        (&mut stream(seed, 0), slices.iter().map(|slice| variety(slice, axes)).collect::<Vec<_>>());
    let mut waiting: Vec<usize> = (0..slices.len()).collect();
    waiting.sort_by(|&a, &b| varieties[b].total_cmp(&varieties[a]));
    let (mut placed, mut kinships) = (vec![waiting.remove(0)], vec![Kinship::Related; slices.len()]);
    let mut mismatches: Vec<Vec<f64>> = Vec::new();
    while !waiting.is_empty() {
        let spots: usize = placed.iter().map(|&slice| points[slice].nrows()).sum();
        let share_of = |own: &Array2<f32>| (2 * ANCHORS * own.nrows()).div_ceil(spots);
        let samples = placed.iter().flat_map(|&own| sample_rows(&points[own], share_of(&points[own]), random));
        let anchors = array(samples.collect(), axes.ncols());
        let target = Target::new(axes, mean_components(placed.iter().map(|&slice| &slices[slice])), anchors);
        // A slice that is related to none so far may be to a later one.
        let is_related =
            |&slice: &usize| target.offset(&slices[slice]).is_ok_and(|own| own.kinship == Kinship::Related);
        let next = waiting.remove(waiting.iter().position(is_related).unwrap_or(0));
        let offset = target.offset(&slices[next])?;
        mismatches.push(target.align(&mut points[next], &offset, Matching::All, random)?);
        kinships[next] = offset.kinship;
        placed.push(next);
    }
    mismatches.retain(|rounds| !rounds.is_empty());
    let mean = |round: usize| mismatches.iter().map(|rounds| rounds[round]).sum::<f64>() / mismatches.len() as f64;
    Ok((kinships, (0..ROUNDS).filter(|_| !mismatches.is_empty()).map(mean).collect()))
}

/// How much pattern a slice has over all axes. Noise adds to it in a small slice, so size counts a little.
fn variety(slice: &Slice, axes: &Array2<f32>) -> f64 {
    let axes = widened(axes);
    let deviations = axes.col_iter().map(|axis| (axis.transpose() * &slice.pattern.shared * axis).max(0.0).sqrt());
    (deviations.sum::<f64>() + f64::MIN_POSITIVE) * (slice.rows.len() as f64).ln()
}

#[cfg(test)]
mod tests {
    use super::slice::tests::square;
    use super::*;
    use crate::core::Graph;
    use crate::numerics::by_row::{mean_of_rows, select_rows};
    use crate::numerics::simd::squared_distance;
    use crate::numerics::synthetic::{bands, grid, noise, tissue};

    pub const SIDE: usize = 24;

    /// Square slices of these components, each with a batch effect of its own.
    pub fn study(slices: &[Array2<f32>], seed: u64) -> (Spots, Input) {
        let (mut spots, mut shifted, mut links) = (Spots::default(), Vec::new(), Vec::new());
        for (own, number) in slices.iter().zip(0..) {
            let (first, graph) = (spots.len() as u32, grid(SIDE));
            (0..own.nrows()).for_each(|row| spots.push(&number.to_string(), &row.to_string(), None));
            links.extend(
                (0..own.nrows()).map(|row| graph.row(row).iter().map(|other| first + other).collect::<Vec<_>>()),
            );
            shifted.extend(own + &(noise((1, own.ncols()), 100 + seed + number) * 0.7));
        }
        let components = Array2::from_shape_vec((spots.len(), slices[0].ncols()), shifted).unwrap();
        (spots, Input { components, depths: None, graph: Graph::from_rows(links) })
    }

    #[test]
    fn a_band_lies_in_one_place_whatever_else_its_slice_holds() {
        let kinds = [bands(SIDE, 2), bands(SIDE, 4), bands(SIDE, 2).iter().map(|band| band + 2).collect()];
        let (spots, input) = study(&[0, 1, 2].map(|slice| tissue(&kinds[slice], 50, 6.0, slice as u64)), 0);
        let Woven { embedding, kinships, .. } = Weave::fit(&spots, input, None, None, 0).unwrap();
        let centre = |slice: usize, kind: u32| {
            let rows = (0..SIDE * SIDE).filter(|&row| kinds[slice][row] == kind).map(|row| slice * SIDE * SIDE + row);
            mean_of_rows(&embedding, &rows.collect::<Vec<_>>())
        };
        let apart = squared_distance(&centre(1, 0), &centre(1, 3));
        for (slice, kind) in [(0, 0), (0, 1), (2, 2), (2, 3)] {
            assert!(squared_distance(&centre(slice, kind), &centre(1, kind)) < 0.05 * apart, "{slice}, {kind}");
        }
        assert_eq!(kinships, [Kinship::Related; 3]);
    }

    #[test]
    fn scattered_kinds_are_not_smoothed() {
        let order: Vec<usize> = rand::seq::index::sample(&mut stream(0, 0), SIDE * SIDE, SIDE * SIDE).into_vec();
        let (spots, input) = study(&[select_rows(&tissue(&bands(SIDE, 4), 50, 6.0, 0), &order)], 0);
        assert_eq!(Weave::fit(&spots, input, None, None, 0).unwrap().model.reach, 0.0);
    }

    #[test]
    fn a_noisy_slice_weighs_less() {
        let weights = weights(&[1.0, 1.0, 2.0].map(|deviation| square(noise((900, 10), 0) * deviation)));
        assert!(weights[0] == 1.0 && (weights[2] - 1.0 / 16.0).abs() < 1e-3, "{weights:?}");
    }

    #[test]
    fn axes_of_noise_shrink_and_those_of_tissue_stay() {
        let gains = gains(&tissue(&bands(SIDE, 2), 6, 10.0, 0));
        assert!(gains.iter().take(2).all(|&gain| gain > 0.95), "{gains}");
        assert!(gains.iter().skip(2).all(|&gain| gain == LEAST_GAIN), "{gains}");
    }
}
