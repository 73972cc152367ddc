//! Local quadratic regression with tricube weights (Cleveland 1979), fitted at knots and interpolated.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use rayon::prelude::*;

const KNOTS: usize = 256;

/// The fitted y at each point's x. `span` is the share of the points in each local fit.
pub fn fit(points: &[[f64; 2]], span: f64) -> Vec<f64> {
    if points.is_empty() {
        return Vec::new();
    }
    let (low, high) = points.iter().fold((f64::MAX, f64::MIN), |(low, high), &[x, _]| (low.min(x), high.max(x)));
    let step = ((high - low) / KNOTS as f64).max(f64::MIN_POSITIVE);
    let neighbours = ((span * points.len() as f64) as usize).clamp(1, points.len());
    let fitted: Vec<f64> =
        (0..=KNOTS).into_par_iter().map(|knot| fit_at(low + knot as f64 * step, points, neighbours)).collect();
    let interpolate = |&[x, _]: &[f64; 2]| {
        let place = (x - low) / step;
        let knot = (place as usize).min(KNOTS - 1);
        fitted[knot] + (place - knot as f64) * (fitted[knot + 1] - fitted[knot])
    };
    points.iter().map(interpolate).collect()
}

fn fit_at(centre: f64, points: &[[f64; 2]], neighbours: usize) -> f64 {
    /// Keeps the fit defined where the points share one or two values of x.
    const RIDGE: f64 = 1e-9;
    let mut distances: Vec<f64> = points.iter().map(|[x, _]| (x - centre).abs()).collect();
    let reach = *distances.select_nth_unstable_by(neighbours - 1, f64::total_cmp).1 * (1.0 + 1e-6) + 1e-12;
    let (mut powers, mut targets) = ([0.0; 5], [0.0; 3]);
    for &[x, y] in points.iter().filter(|[x, _]| (x - centre).abs() < reach) {
        let offset = (x - centre) / reach;
        let weight = (1.0 - offset.abs().powi(3)).powi(3);
        powers.iter_mut().zip(0..).for_each(|(sum, power)| *sum += weight * offset.powi(power));
        targets.iter_mut().zip(0..).for_each(|(sum, power)| *sum += weight * y * offset.powi(power));
    }
    let normal = Mat::from_fn(3, 3, |row, column| {
        powers[row + column] + if row == column && row > 0 { RIDGE * powers[0] } else { 0.0 }
    });
    normal.partial_piv_lu().solve(Col::from_fn(3, |row| targets[row]))[0]
}
