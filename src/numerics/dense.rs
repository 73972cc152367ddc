//! Dense products on row-major slices, through faer.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::traits::math_utils::one;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::Array2;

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
