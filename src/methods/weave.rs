//! The default method: keep what neighbouring spots agree on, then align the slices where they match.
//!
//! METHOD: all of it is ours; docs/weave.md gives each step's reason and effect. Every step is linear in the spots.

mod alignment;
mod axes;
mod correction;
mod depth;
mod reference;

pub use correction::Correction;
pub use reference::Placement;

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::core::model::Weave;
use crate::core::{Graph, Spots};
use crate::numerics::by_row::{add_row, change_rows, mean_of_rows, row_of, select_rows};
use crate::numerics::dense::{array, flat, times};
use crate::numerics::simd::dot;
use crate::numerics::smoothing::Smoother;
use crate::numerics::statistics::median;
use alignment::align;
use depth::Depth;

pub struct Input {
    pub components: Array2<f32>,
    /// Each spot's total count.
    pub depths: Option<Vec<f64>>,
    pub graph: Graph,
}

pub struct Woven {
    pub model: Weave,
    pub embedding: Array2<f32>,
    /// The slices without a pattern, which keep their batch effect.
    pub plain: Vec<usize>,
    /// The mean distance between matched spots at the start of each round of alignment.
    pub mismatches: Vec<f64>,
}

impl Weave {
    /// The reach is measured, unless it is given.
    pub fn fit(spots: &Spots, input: Input, reach: Option<usize>, seed: u64) -> Result<Woven> {
        let (smoother, slices) = (Smoother::new(&input.graph), spots.rows_by_slice());
        let ((mut components, means), depth) =
            (centred(input.components, &slices), Depth::new(input.depths.as_deref(), &slices, &input.graph));
        let depth = depth.fit_and_remove(&mut components)?;
        let (axes, reach) = axes::choose(&components, &smoother, reach, seed)?;
        let mut points = times(&components, &axes);
        drop(components);
        let coherence = if reach > 0 { smoother.coherence(&points) } else { 0.0 };
        let (plain, patterned) = part_by_pattern(&points, &slices, &smoother, coherence);
        let origin = Array1::from(mean_of_rows(&means, &patterned));
        let moving: Vec<Vec<usize>> = patterned.iter().map(|&slice| slices[slice].clone()).collect();
        let (anchors, mismatches) = align(&mut points, &moving, &smoother, reach, &[], seed)?;
        plain.iter().for_each(|&slice| shift(&mut points, &slices[slice], &(&means.row(slice) - &origin).dot(&axes)));
        let points = blurred(points, &smoother, reach);
        let usual_square = usual_square(&points);
        let model = Self { depth, axes, origin: origin.insert_axis(Axis(0)), reach, coherence, usual_square, anchors };
        Ok(Woven { model, embedding: evened(points, usual_square), plain, mismatches })
    }

    /// Each new slice is placed by itself, and nothing of the reference moves. Also returns the plain slices.
    pub fn embed(&self, spots: &Spots, input: Input, seed: u64) -> Result<(Array2<f32>, Vec<usize>)> {
        let (smoother, slices) = (Smoother::new(&input.graph), spots.rows_by_slice());
        let (mut components, means) = centred(input.components, &slices);
        Depth::new(input.depths.as_deref(), &slices, &input.graph).remove(&mut components, &self.depth)?;
        let mut points = times(&components, &self.axes);
        let plain = part_by_pattern(&points, &slices, &smoother, self.coherence).0;
        for (slice, rows) in slices.into_iter().enumerate() {
            if plain.contains(&slice) {
                shift(&mut points, &rows, &(&means.row(slice) - &self.origin.row(0)).dot(&self.axes));
            } else {
                let (mut own, smoother) = (select_rows(&points, &rows), Smoother::new(&input.graph.among(&rows)));
                align(&mut own, &[(0..rows.len()).collect()], &smoother, self.reach, &self.anchors, seed)?;
                rows.iter().zip(own.rows()).for_each(|(&row, own)| points.row_mut(row).assign(&own));
            }
        }
        Ok((evened(blurred(points, &smoother, self.reach), self.usual_square), plain))
    }
}

/// The slices that show next to none of the study's `coherence`, and the others.
///
/// Such a plain slice lies within one domain. Its mean is that domain's, so it is neither centred nor aligned.
fn part_by_pattern(
    points: &Array2<f32>,
    slices: &[Vec<usize>],
    smoother: &Smoother,
    coherence: f64,
) -> (Vec<usize>, Vec<usize>) {
    /// A study needs this much coherence, and a slice this many spots, for the lack of it to show.
    const CLEAR: (f64, usize) = (0.25, 100);
    const LEAST_SHARE: f64 = 0.12;
    let own = smoother.coherences(points, slices);
    let is_plain = |&slice: &usize| {
        coherence >= CLEAR.0
            && slices[slice].len() >= CLEAR.1
            && own[slice].is_some_and(|own| own < LEAST_SHARE * coherence)
    };
    (0..slices.len()).partition(is_plain)
}

/// Also each slice's mean.
fn centred(mut values: Array2<f32>, slices: &[Vec<usize>]) -> (Array2<f32>, Array2<f32>) {
    let means = array(slices.par_iter().flat_map_iter(|rows| mean_of_rows(&values, rows)).collect(), values.ncols());
    let slice_of = slice_of_rows(slices);
    change_rows(&mut values, |row, own| add_row(own, -1.0, row_of(&means, slice_of[row])));
    (values, means)
}

fn slice_of_rows(slices: &[Vec<usize>]) -> Vec<usize> {
    let mut slice_of = vec![0; slices.iter().map(Vec::len).sum()];
    slices.iter().enumerate().for_each(|(slice, rows)| rows.iter().for_each(|&row| slice_of[row] = slice));
    slice_of
}

fn shift(points: &mut Array2<f32>, rows: &[usize], by: &Array1<f32>) {
    rows.iter().for_each(|&row| points.row_mut(row).scaled_add(1.0, by));
}

/// Less than the full reach, which would wipe out thin domains. The clustering's prior does the rest.
fn blurred(points: Array2<f32>, smoother: &Smoother, reach: usize) -> Array2<f32> {
    let mostly_own = &points * (2.0 / 3.0) + &*smoother.smooth(&points, reach.min(1)) / 3.0;
    smoother.smooth(&mostly_own, reach.saturating_sub(2)).into_owned()
}

fn usual_square(points: &Array2<f32>) -> f32 {
    median(flat(points).chunks_exact(points.ncols()).map(|row| f64::from(dot(row, row))).collect()).unwrap_or(0.0)
        as f32
}

/// Pulls long points towards the unit sphere, so that the strongest domain does not take several clusters.
fn evened(mut points: Array2<f32>, usual_square: f32) -> Array2<f32> {
    change_rows(&mut points, |_, row| {
        let length = (dot(row, row) + usual_square).sqrt().max(f32::MIN_POSITIVE);
        row.iter_mut().for_each(|value| *value /= length);
    });
    points
}
