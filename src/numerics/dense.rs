//! Dense products on row-major slices, through faer.

use anyhow::{Result, anyhow};
use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::traits::math_utils::one;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// Views a row-major slice as a matrix of the given width.
pub fn rows<T>(values: &[T], width: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

pub fn rows_mut<T>(values: &mut [T], width: usize) -> MatMut<'_, T> {
    let height = values.len() / width;
    MatMut::from_row_major_slice_mut(values, height, width)
}

/// The entries of an array, row by row. Ours are all built in that layout.
pub fn flat<T>(array: &Array2<T>) -> &[T] {
    array.as_slice().expect("arrays are built row-major")
}

/// `out = left * right`, on the calling thread.
pub fn product<T: ComplexField>(out: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>) {
    matmul(out, Accum::Replace, left, right, one(), Par::Seq);
}

/// `out += left * right`, on the calling thread.
pub fn add_product<T: ComplexField>(out: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>) {
    matmul(out, Accum::Add, left, right, one(), Par::Seq);
}

/// The covariance of the rows, in double precision.
pub fn covariance(points: &Array2<f32>) -> Mat<f64> {
    let (width, mean) = (points.ncols(), points.mean_axis(Axis(0)).unwrap_or_default());
    let parts = flat(points).par_chunks(4096 * width).map(|block| {
        let centred: Vec<f64> =
            block.iter().zip(mean.iter().cycle()).map(|(value, mean)| f64::from(value - mean)).collect();
        let mut sums = vec![0.0; width * width];
        product(rows_mut(&mut sums, width), rows(&centred, width).transpose(), rows(&centred, width));
        sums
    });
    rows(&sum_in_order(parts.collect()), width).to_owned() / points.nrows() as f64
}

/// The directions in which the rows vary most, as up to `count` columns.
pub fn principal_axes(points: &Array2<f32>, count: usize) -> Result<Array2<f32>> {
    let eigen = covariance(points)
        .self_adjoint_eigen(Side::Lower)
        .map_err(|error| anyhow!("the eigendecomposition failed ({error:?})"))?;
    let axes = eigen.U().reverse_cols();
    Ok(Array2::from_shape_fn((points.ncols(), count.min(points.ncols())), |place| axes[place] as f32))
}

/// Adds up equally long partial results, in their order.
pub fn sum_in_order<T: Copy + std::ops::AddAssign>(parts: Vec<Vec<T>>) -> Vec<T> {
    let add = |mut total: Vec<T>, part: Vec<T>| {
        total.iter_mut().zip(part).for_each(|(total, value)| *total += value);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

/// Cuts `values` at ascending `bounds`, which start at 0.
pub fn split_at_bounds<T>(mut values: &mut [T], bounds: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let mut start = 0;
    let cut = |end: usize| {
        let (piece, rest) = std::mem::take(&mut values).split_at_mut(end - start);
        (values, start) = (rest, end);
        piece
    };
    bounds.into_iter().skip(1).map(cut).collect()
}
