//! The directions in which the tissue varies, and how widely to average to see them.
//!
//! The spots are split at random, and each half is smoothed by itself. What the two maps share is pattern;
//! where they differ is noise. Noise alone makes them disagree as much as agree, which gives the threshold.

use anyhow::Result;
use faer::{Mat, Side};
use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::numerics::by_row::{add_row, change_rows, from_rows, row_of, select_rows};
use crate::numerics::dense::{cross, failed, narrowed, ridge, times, whitening};
use crate::numerics::random::stream;
use crate::numerics::smoothing::Smoother;

/// The splits are repeated until about this many spots were split, within these bounds.
const SPLIT_SPOTS: usize = 100_000;
const SPLITS: [usize; 2] = [1, 8];
/// An axis is kept if the halves agree on it this many times more than they disagree on any.
const MARGIN: f64 = 2.0;
const FEWEST_AXES: usize = 3;
const WIDEST_REACH: f64 = 16.0;
/// Passes of smoothing for each unit of noise against pattern.
const PASSES_PER_NOISE: f64 = 1.7;
/// Up to this reach, a pattern is too plain to need a test.
const SURE_REACH: usize = 2;
const OVER_CHANCE: f64 = 1.5;
const PLAIN_AXES: usize = 30;

/// The axes and the reach. Without any pattern in space, they are the first components and 0.
pub fn choose(
    components: &Array2<f32>,
    smoother: &Smoother,
    reach: Option<usize>,
    seed: u64,
) -> Result<(Array2<f32>, usize)> {
    let width = components.ncols();
    let plain = || (Array2::from_shape_fn((width, width.min(PLAIN_AXES)), |(row, column)| f32::from(row == column)), 0);
    if reach == Some(0) || !smoother.has_links() || components.iter().all(|&value| value == 0.0) {
        return Ok(plain());
    }
    let (mut passes, mut found) = (reach.unwrap_or(1), shared_axes(components, smoother, reach.unwrap_or(1), seed)?);
    if reach.is_none() {
        let coherence = smoother.coherence(&times(components, &found.0)).max(0.01);
        passes = (PASSES_PER_NOISE * (1.0 - coherence) / coherence).round().clamp(1.0, WIDEST_REACH) as usize;
        if passes > 1 {
            found = shared_axes(components, smoother, passes, seed)?;
        }
    }
    // Wide smoothing makes patterns of chance too, so the spots must do better than they do shuffled.
    let by_chance = || {
        let mut rows: Vec<usize> = (0..components.nrows()).collect();
        rows.shuffle(&mut stream(seed, 0));
        shared_axes(&select_rows(components, &rows), smoother, passes, seed).map(|shuffled| shuffled.1)
    };
    let is_pattern = reach.is_some() || passes <= SURE_REACH || found.1 > OVER_CHANCE * by_chance()?;
    Ok(if is_pattern { (found.0, passes) } else { plain() })
}

/// Also how much pattern against noise the best axis has.
fn shared_axes(components: &Array2<f32>, smoother: &Smoother, passes: usize, seed: u64) -> Result<(Array2<f32>, f64)> {
    let (spots, width) = components.dim();
    let (mut shared, mut noise) = (Mat::<f64>::zeros(width, width), Mat::<f64>::zeros(width, width));
    let whole = smoother.smooth(components, passes);
    for split in 0..SPLIT_SPOTS.div_ceil(spots).clamp(SPLITS[0], SPLITS[1]) {
        let random = &mut stream(seed, split as u64);
        let chosen = Array2::from_shape_simple_fn((spots, 1), || f32::from(random.random::<bool>()));
        let masked = from_rows((spots, width), |row, out| add_row(out, chosen[(row, 0)], row_of(components, row)));
        let (mut gap, shares) = (smoother.smooth(&masked, passes).into_owned(), smoother.smooth(&chosen, passes));
        // Each half's sum becomes a mean, weighted by how evenly the halves are present here.
        let weights = |row: usize| match shares[(row, 0)] {
            share if (1e-4..1.0 - 1e-4).contains(&share) => {
                [(1.0 - share) / share, share / (1.0 - share)].map(f32::sqrt)
            }
            _ => [0.0; 2],
        };
        // The second half is the whole less the first.
        let mut sum = masked;
        change_rows(&mut sum, |row, sum| {
            let ([first, second], halves) = (weights(row), row_of(&gap, row).iter().zip(row_of(&whole, row)));
            sum.iter_mut().zip(halves).for_each(|(sum, (own, whole))| *sum = first * own + second * (whole - own));
        });
        change_rows(&mut gap, |row, gap| {
            let [first, second] = weights(row);
            gap.iter_mut()
                .zip(row_of(&whole, row))
                .for_each(|(own, whole)| *own = first * *own - second * (whole - *own));
        });
        let disagreement = cross(&gap, &gap);
        shared += (cross(&sum, &sum) - &disagreement) / 2.0;
        noise += disagreement;
    }
    let floor = 1e-5 * noise.diagonal().column_vector().sum() / width as f64 + 1e-30;
    (0..width).for_each(|axis| noise[(axis, axis)] += floor);
    let whitening = whitening(&noise)?;
    let eigen = (&whitening * shared * whitening.transpose()).self_adjoint_eigen(Side::Lower).map_err(failed)?;
    let ratios = eigen.S().column_vector();
    let clear = ratios.iter().filter(|&&ratio| ratio > MARGIN * ratios[0].min(0.0).abs()).count();
    let axes = whitening.transpose() * eigen.U().reverse_cols().subcols(0, clear.max(FEWEST_AXES).min(width));
    Ok((at_natural_scale(&narrowed(axes.as_ref()), &whole)?, ratios[width - 1]))
}

/// Rescales the axes so that distances along them are those of the components. A weak pattern then stays weak.
fn at_natural_scale(axes: &Array2<f32>, smoothed: &Array2<f32>) -> Result<Array2<f32>> {
    let scores = times(smoothed, axes);
    let back = ridge(cross(&scores, &scores), &cross(&scores, smoothed), |_| 0.0)?;
    let svd = Mat::from_fn(back.nrows(), back.ncols(), |row, column| f64::from(back[(row, column)]))
        .thin_svd()
        .map_err(failed)?;
    Ok(times(axes, &narrowed((svd.U() * svd.S()).as_ref())))
}
