//! Work on each row of a tall matrix, on all threads. ndarray's own row views cost more than a short row's arithmetic.

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::dense::{flat, flat_mut};
use super::simd::vectorised;

const BLOCK_ROWS: usize = 512;

#[inline(always)]
pub fn row_of(matrix: &Array2<f32>, row: usize) -> &[f32] {
    &flat(matrix)[row * matrix.ncols()..][..matrix.ncols()]
}

/// `change` gets each row with its number. It is vectorised if it is inlined.
pub fn change_rows(matrix: &mut Array2<f32>, change: impl Fn(usize, &mut [f32]) + Sync) {
    let width = matrix.ncols().max(1);
    flat_mut(matrix).par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, rows)| {
        vectorised(
            #[inline(always)]
            || {
                for (values, row) in rows.chunks_exact_mut(width).zip(block * BLOCK_ROWS..) {
                    change(row, values);
                }
            },
        );
    });
}

/// `fill` gets each row as zeros.
pub fn from_rows(shape: (usize, usize), fill: impl Fn(usize, &mut [f32]) + Sync) -> Array2<f32> {
    let mut matrix = Array2::zeros(shape);
    change_rows(&mut matrix, fill);
    matrix
}

pub fn select_rows(matrix: &Array2<f32>, rows: &[usize]) -> Array2<f32> {
    from_rows((rows.len(), matrix.ncols()), |place, out| out.copy_from_slice(row_of(matrix, rows[place])))
}

/// Writes the rows of `values` to these rows of `matrix`.
pub fn put_rows(matrix: &mut Array2<f32>, rows: &[usize], values: &Array2<f32>) {
    let width = matrix.ncols();
    for (place, row) in rows.iter().enumerate() {
        flat_mut(matrix)[row * width..][..width].copy_from_slice(row_of(values, place));
    }
}

/// Subtracts the mean row, and returns it.
pub fn centre(matrix: &mut Array2<f32>) -> Array1<f32> {
    let mean = mean_of_rows(matrix, &(0..matrix.nrows()).collect::<Vec<_>>());
    change_rows(matrix, |_, row| add_row(row, -1.0, &mean));
    mean.into()
}

/// The matrices side by side.
pub fn beside(left: &Array2<f32>, right: &Array2<f32>) -> Array2<f32> {
    from_rows((left.nrows(), left.ncols() + right.ncols()), |row, out| {
        out[..left.ncols()].copy_from_slice(row_of(left, row));
        out[left.ncols()..].copy_from_slice(row_of(right, row));
    })
}

/// `sum += factor * row`
#[inline(always)]
pub fn add_row(sum: &mut [f32], factor: f32, row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}

/// Of some rows, summed in double precision.
pub fn mean_of_rows(matrix: &Array2<f32>, rows: &[usize]) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.ncols()];
    for &row in rows {
        sums.iter_mut().zip(row_of(matrix, row)).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    sums.into_iter().map(|sum| (sum / rows.len().max(1) as f64) as f32).collect()
}
