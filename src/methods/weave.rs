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
use ndarray::{Array2, Axis};

use crate::core::model::Weave;
use crate::core::{Graph, Spots};
use crate::numerics::dense::times;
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
    /// The mean distance between matched spots at the start of each round of alignment.
    pub mismatches: Vec<f64>,
}

impl Weave {
    /// The reach is measured, unless it is given.
    pub fn fit(spots: &Spots, input: Input, reach: Option<usize>, seed: u64) -> Result<Woven> {
        let (smoother, slices) = (Smoother::new(&input.graph), spots.rows_by_slice());
        let (mut components, depth) =
            (centred(input.components, &slices), Depth::new(input.depths.as_deref(), &slices));
        let depth_slopes = depth.slopes(&components, &input.graph)?;
        depth.remove(&mut components, &depth_slopes);
        let (axes, reach) = axes::choose(&components, &smoother, reach, seed)?;
        let mut points = times(&components, &axes);
        drop(components);
        let (anchors, mismatches) = align(&mut points, &slices, &smoother, reach, &[], seed)?;
        let points = blurred(points, &smoother, reach);
        let usual_square = usual_square(&points);
        let model = Self { depth_slopes, axes, reach, usual_square, anchors };
        Ok(Woven { model, embedding: evened(points, usual_square), mismatches })
    }

    /// Each new slice is placed by itself, and nothing of the reference moves.
    pub fn embed(&self, spots: &Spots, input: Input, seed: u64) -> Result<Array2<f32>> {
        let (smoother, slices) = (Smoother::new(&input.graph), spots.rows_by_slice());
        let mut components = centred(input.components, &slices);
        Depth::new(input.depths.as_deref(), &slices).remove(&mut components, &self.depth_slopes);
        let mut points = times(&components, &self.axes);
        for rows in slices {
            align(&mut points, &[rows], &smoother, self.reach, &self.anchors, seed)?;
        }
        Ok(evened(blurred(points, &smoother, self.reach), self.usual_square))
    }
}

fn centred(mut values: Array2<f32>, slices: &[Vec<usize>]) -> Array2<f32> {
    for rows in slices {
        let mut sums = vec![0.0; values.ncols()];
        for &row in rows {
            sums.iter_mut().zip(values.row(row)).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        for &row in rows {
            values
                .row_mut(row)
                .iter_mut()
                .zip(&sums)
                .for_each(|(value, sum)| *value -= (sum / rows.len() as f64) as f32);
        }
    }
    values
}

/// Less than the full reach, which would wipe out thin domains. The clustering's prior does the rest.
fn blurred(points: Array2<f32>, smoother: &Smoother, reach: usize) -> Array2<f32> {
    let mostly_own = &points * (2.0 / 3.0) + &*smoother.smooth(&points, reach.min(1)) / 3.0;
    smoother.smooth(&mostly_own, reach.saturating_sub(2)).into_owned()
}

fn usual_square(points: &Array2<f32>) -> f32 {
    median(points.rows().into_iter().map(|row| f64::from(row.dot(&row))).collect()).unwrap_or(0.0) as f32
}

/// Pulls long points towards the unit sphere, so that the strongest domain does not take several clusters.
fn evened(mut points: Array2<f32>, usual_square: f32) -> Array2<f32> {
    for mut row in points.axis_iter_mut(Axis(0)) {
        row /= (row.dot(&row) + usual_square).sqrt().max(f32::MIN_POSITIVE);
    }
    points
}
