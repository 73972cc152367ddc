//! Evens out the spots' lengths.

use ndarray::Array2;

use crate::numerics::by_row::change_rows;
use crate::numerics::dense::flat;
use crate::numerics::simd::dot;
use crate::numerics::statistics::median;

pub fn usual_square(points: &Array2<f32>) -> f32 {
    let squares = flat(points).chunks_exact(points.ncols()).map(|row| f64::from(dot(row, row)));
    median(squares.collect()).unwrap_or(0.0) as f32
}

/// Pulls long points towards the unit sphere, so that the strongest domain does not take several clusters.
pub fn evened(points: Array2<f32>, usual_square: f32) -> Array2<f32> {
    scaled_by_square(points, |square| (square + usual_square).max(f32::MIN_POSITIVE).sqrt().recip())
}

/// The points that `evened` was given.
pub fn unevened(points: Array2<f32>, usual_square: f32) -> Array2<f32> {
    scaled_by_square(points, |square| (usual_square / (1.0 - square).max(f32::EPSILON)).sqrt())
}

fn scaled_by_square(mut points: Array2<f32>, factor: impl Fn(f32) -> f32 + Sync) -> Array2<f32> {
    change_rows(&mut points, |_, row| {
        let factor = factor(dot(row, row));
        row.iter_mut().for_each(|value| *value *= factor);
    });
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::{largest_gap, noise};

    #[test]
    fn evening_can_be_undone() {
        let points = noise((50, 5), 0) * 3.0;
        assert!(largest_gap(&unevened(evened(points.clone(), 20.0), 20.0), &points) < 1e-3);
    }
}
