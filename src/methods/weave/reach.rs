//! How widely to smooth, by generalised cross-validation (Craven and Wahba 1979).

use ndarray::{Array2, s};
use rand::RngExt;
use rayon::prelude::*;

use super::slice::Slice;
use crate::numerics::by_row::{beside, row_of};
use crate::numerics::dense::times;
use crate::numerics::random::stream;
use crate::numerics::simd::squared_distance;

/// Cross-validation takes noise that neighbours share for pattern, and so smooths too little.
const WIDENING: f64 = 1.5;
/// The reaches that are tried, as powers of two.
const POWERS: std::ops::RangeInclusive<i32> = -3..=6;
/// Columns of random signs. How much of them smoothing leaves estimates its trace (Hutchinson 1989).
const PROBES: usize = 8;

/// The reach at which neighbours predict a spot best in these directions, widened. Without any it is 0.
pub fn measure(slices: &[Slice], weights: &[f64], directions: &Array2<f32>, seed: u64) -> f64 {
    let width = directions.ncols();
    if width == 0 {
        return 0.0;
    }
    let with_probes = |(number, slice): (usize, &Slice)| {
        let random = &mut stream(seed, number as u64);
        let signs =
            Array2::from_shape_simple_fn((slice.rows.len(), PROBES), || if random.random() { 1.0 } else { -1.0 });
        beside(&times(&slice.rest, directions), &signs)
    };
    let values: Vec<Array2<f32>> = slices.par_iter().enumerate().map(with_probes).collect();
    let error_at = |reach: f64| {
        let sums = slices.par_iter().zip(&values).zip(weights).map(|((slice, values), weight)| {
            let smoothed = slice.smoother.smooth(values, reach);
            let square = |row| squared_distance(&row_of(values, row)[..width], &row_of(&smoothed, row)[..width]);
            let squares: f64 = (0..values.nrows()).map(square).map(f64::from).sum();
            let probes = values.slice(s![.., width..]).into_iter().zip(smoothed.slice(s![.., width..]));
            let freedom: f64 = probes.map(|(sign, left)| f64::from(1.0 - sign * left)).sum();
            (weight * squares, weight * freedom)
        });
        let (squares, freedom): (Vec<f64>, Vec<f64>) = sums.unzip();
        squares.iter().sum::<f64>() / freedom.iter().sum::<f64>().powi(2)
    };
    WIDENING * least_power(|power| error_at(2f64.powi(power))).exp2()
}

/// Climbs until the error rises, and takes the lowest point of the parabola through the last three.
fn least_power(error_at: impl Fn(i32) -> f64) -> f64 {
    let (mut before, mut least) = (f64::INFINITY, f64::INFINITY);
    for power in POWERS {
        let error = error_at(power);
        if error > least {
            let step = if before.is_finite() { 0.5 * (before - error) / (before - 2.0 * least + error) } else { 0.0 };
            return f64::from(power - 1) + step;
        }
        (before, least) = (least, error);
    }
    f64::from(*POWERS.end())
}

#[cfg(test)]
mod tests {
    use super::super::slice::tests::square;
    use super::*;
    use crate::numerics::synthetic::{bands, tissue};

    fn reach_of(kinds: &[u32], height: f32) -> f64 {
        measure(&[square(tissue(kinds, 2, height, 0))], &[1.0], &Array2::eye(2), 0)
    }

    #[test]
    fn noisy_and_wide_domains_are_smoothed_more() {
        let (wide, thin) = (bands(60, 2), bands(60, 20).iter().map(|band| band % 2).collect::<Vec<_>>());
        assert!(reach_of(&wide, 1.0) > 3.0 * reach_of(&wide, 6.0));
        assert!(reach_of(&wide, 2.0) > 3.0 * reach_of(&thin, 2.0));
    }

    #[test]
    fn the_lowest_point_lies_between_the_powers() {
        assert!((least_power(|power| (f64::from(power) - 1.3).powi(2)) - 1.3).abs() < 1e-9);
        assert_eq!([least_power(f64::from), least_power(|power| -f64::from(power))], [-3.0, 6.0]);
    }
}
