//! Batch PCR: how much less of an embedding's variance the slices explain than before integration.

use faer::{Mat, Side};
use ndarray::{Array2, Axis};

use crate::core::{Outcome, Spots};
use crate::numerics::dense::{flat, product, rows};

const COMPONENTS: usize = 50;

pub fn batch_pcr(spots: &Spots, embedding: &Array2<f32>, before: Option<&Array2<f32>>) -> Outcome {
    if spots.samples.len() < 2 {
        return Err("there is only one slice");
    }
    let before = explained_share(spots, before.ok_or("no embedding from before integration was given")?)?;
    if before < 1e-12 {
        return Err("the slices did not differ before integration");
    }
    Ok((1.0 - explained_share(spots, embedding)? / before).max(0.0))
}

/// The variance between slices over all variance, along the leading principal components.
fn explained_share(spots: &Spots, points: &Array2<f32>) -> Outcome {
    let mut centred = points.mapv(f64::from);
    centred -= &centred.mean_axis(Axis(0)).unwrap_or_default();
    let width = centred.ncols();
    let (matrix, mut scatter) = (rows(flat(&centred), width), Mat::zeros(width, width));
    product(scatter.as_mut(), matrix.transpose(), matrix);
    let eigen = scatter.self_adjoint_eigen(Side::Lower).map_err(|_| "the eigendecomposition failed")?;
    let kept = width.min(COMPONENTS);
    let total: f64 = eigen.S().column_vector().iter().rev().take(kept).sum();
    let between = spots.rows_by_slice().into_iter().map(|own| {
        let sums = own.iter().fold(faer::Row::<f64>::zeros(width), |sums, &row| sums + matrix.row(row));
        (sums * eigen.U().subcols(width - kept, kept)).squared_norm_l2() / own.len() as f64
    });
    if total > 0.0 { Ok(between.sum::<f64>() / total) } else { Err("all spots are identical") }
}
