//! Dense products on row-major slices, through faer.

use anyhow::{Result, anyhow};
use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::traits::ComplexField;
use faer::traits::math_utils::one;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

const BLOCK_ROWS: usize = 2048;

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

pub fn flat_mut<T>(array: &mut Array2<T>) -> &mut [T] {
    array.as_slice_mut().expect("arrays are built row-major")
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
    Ok(narrowed(eigen(&covariance(points))?.1.subcols(0, count.min(points.ncols()))))
}

/// A symmetric matrix's eigenvalues, largest first, and its eigenvectors as columns.
pub fn eigen(matrix: &Mat<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let found = matrix.self_adjoint_eigen(Side::Lower).map_err(failed)?;
    Ok((found.S().column_vector().iter().rev().copied().collect(), found.U().reverse_cols().to_owned()))
}

pub fn trace(matrix: &Mat<f64>) -> f64 {
    matrix.diagonal().column_vector().sum()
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

/// `tall * small`.
pub fn times(tall: &Array2<f32>, small: &Array2<f32>) -> Array2<f32> {
    let (inner, width) = small.dim();
    let mut out = vec![0.0; tall.nrows() * width];
    (out.par_chunks_mut(BLOCK_ROWS * width).zip(flat(tall).par_chunks(BLOCK_ROWS * inner)))
        .for_each(|(out, block)| product(rows_mut(out, width), rows(block, inner), rows(flat(small), width)));
    array(out, width)
}

/// `left' * right`, for two tall matrices.
pub fn cross(left: &Array2<f32>, right: &Array2<f32>) -> Mat<f64> {
    let (height, width) = (left.ncols(), right.ncols());
    let blocks = flat(left).par_chunks(BLOCK_ROWS * height).zip(flat(right).par_chunks(BLOCK_ROWS * width));
    let parts = blocks.map(|(left, right)| {
        let mut sums = vec![0.0f32; height * width];
        product(rows_mut(&mut sums, width), rows(left, height).transpose(), rows(right, width));
        sums.into_iter().map(f64::from).collect()
    });
    let sums: Vec<f64> = sum_in_order(parts.collect());
    Mat::from_fn(height, width, |row, column| sums.get(row * width + column).copied().unwrap_or(0.0))
}

/// The ridge regression with these normal equations. Each term has a penalty of its own.
pub fn ridge(mut gram: Mat<f64>, targets: &Mat<f64>, penalty: impl Fn(usize) -> f64) -> Result<Array2<f32>> {
    let floor = 1e-6 * trace(&gram) / gram.nrows() as f64 + 1e-30;
    (0..gram.nrows()).for_each(|term| gram[(term, term)] += penalty(term) + floor);
    Ok(narrowed(gram.llt(Side::Lower).map_err(failed)?.solve(targets).as_ref()))
}

/// W such that W C W' is the identity.
pub fn whitening(covariance: &Mat<f64>) -> Result<Mat<f64>> {
    Ok(covariance.llt(Side::Lower).map_err(failed)?.L().partial_piv_lu().inverse())
}

pub fn failed<Cause>(_: Cause) -> anyhow::Error {
    anyhow!("the spots' coordinates are too unequal in size to compute with; look for absurd values in the input")
}

pub fn narrowed(matrix: MatRef<'_, f64>) -> Array2<f32> {
    Array2::from_shape_fn(matrix.shape(), |place| matrix[place] as f32)
}

pub fn widened(matrix: &Array2<f32>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)].into())
}

pub fn array<T>(values: Vec<T>, width: usize) -> Array2<T> {
    Array2::from_shape_vec((values.len() / width, width), values).expect("the width divides the length")
}
