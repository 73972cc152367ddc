//! Dropout by a hash of each entry's place, so that no mask is stored and every device drops the same.

use std::rc::Rc;

use rayon::prelude::*;
use tch::{Kind, Tensor};

use super::BLOCK_ROWS;
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::numerics::random::{HASH_FACTORS, hash};
use sliceweave::numerics::simd::vectorised;

#[derive(Clone, Copy)]
pub struct Mask {
    key: u32,
    /// Entries whose hash is below this are dropped.
    threshold: u32,
    scale: f32,
}

impl Mask {
    pub fn new(rate: f64, key: u32) -> Self {
        Self { key, threshold: (rate * 2f64.powi(32)) as u32, scale: (1.0 / (1.0 - rate)) as f32 }
    }

    /// The factor for the entry at this place of a row-major matrix.
    #[inline(always)]
    pub(super) fn factor(self, place: u32) -> f32 {
        if hash(place, self.key) < self.threshold { 0.0 } else { self.scale }
    }

    /// The factors for the rows `like`, whose first entry is at `first`.
    pub(super) fn expression(self, like: &Tensor, first: usize) -> Tensor {
        let times = |bits: Tensor, factor: u32| (bits * i64::from(factor)).bitwise_and(i64::from(u32::MAX));
        let fold = |bits: Tensor| bits.bitwise_xor_tensor(&bits.bitwise_right_shift_tensor_scalar(16));
        let places = Tensor::arange(like.numel() as i64, (Kind::Int64, like.device())) + first as i64;
        let seeded = times(places, HASH_FACTORS[0]).bitwise_xor(i64::from(self.key));
        let bits = fold(times(fold(times(fold(seeded), HASH_FACTORS[1])), HASH_FACTORS[2]));
        bits.ge(i64::from(self.threshold)).to_kind(Kind::Float).view_as(like) * f64::from(self.scale)
    }
}

/// With `order`, a permutation, row r of the result comes from row `order[r]`.
pub fn dropout(tape: &Tape, input: &Value, mask: Mask, order: Option<&Rc<[u32]>>) -> Value {
    if !tape.uses_kernels() {
        let rows = order.map_or(input.tensor.shallow_clone(), |order| {
            input.tensor.index_select(0, &tape.engine.indices(order.iter().map(|&row| row as usize)))
        });
        return Value::of(mask.expression(&rows, 0) * rows);
    }
    let order = order.cloned();
    let output = masked(&input.tensor, mask, |sources: &[u32], row| (source(sources, row), row), order.as_deref());
    tape.record(output, &[input], move |gradient| {
        let inverse = order.map(|order| {
            let mut inverse = vec![0; order.len()];
            order.iter().zip(0..).for_each(|(&source, row)| inverse[source as usize] = row);
            inverse
        });
        let both = |sources: &[u32], row| (source(sources, row), source(sources, row));
        vec![Some(masked(gradient, mask, both, inverse.as_deref()))]
    })
}

fn source(sources: &[u32], row: usize) -> usize {
    sources.get(row).map_or(row, |&source| source as usize)
}

/// `locate` gives, for each row of the result, the row of `matrix` and the row of the mask.
fn masked(
    matrix: &Tensor,
    mask: Mask,
    locate: impl Fn(&[u32], usize) -> (usize, usize) + Sync,
    sources: Option<&[u32]>,
) -> Tensor {
    let (size @ [_, width], matrix) = (shape(matrix), values(matrix));
    filled(size, |out| {
        out.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
            vectorised(
                #[inline(always)]
                || {
                    for (out, row) in out.chunks_exact_mut(width).zip(block * BLOCK_ROWS..) {
                        let (from, mask_row) = locate(sources.unwrap_or_default(), row);
                        let first = (mask_row * width) as u32;
                        for (column, (out, value)) in out.iter_mut().zip(&matrix[from * width..][..width]).enumerate() {
                            *out = value * mask.factor(first.wrapping_add(column as u32));
                        }
                    }
                },
            );
        });
    })
}
