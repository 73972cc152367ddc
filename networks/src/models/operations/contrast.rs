//! Losses on a softmax over all keys, in tiles of queries: O(queries x keys x width) time, linear memory.

use tch::{Kind, Tensor};

use super::affine::in_parts;
use crate::models::engine::{Tape, Value, shape, values};
use sliceweave::numerics::dense::{product, rows, rows_mut};
use sliceweave::numerics::simd::{dot, exp, largest, sum_pairs, vectorised};

const TILE_QUERIES: usize = 96;
/// The most similarities that the tensor expression holds at once.
const DEVICE_TILE: usize = 1 << 26;
/// Smaller shares vanish beside 1, and their products would be denormals, which are slow.
const LEAST_EXPONENT: f32 = -40.0;

/// What is asked of p, a query's softmax over the keys of product / temperature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contrast {
    /// `-ln p` at the key of the query's own number.
    OwnKey,
    /// The entropy of p.
    Entropy,
}

/// The mean over the queries. No gradient reaches the keys.
pub fn contrast(tape: &Tape, queries: &Value, keys: &Tensor, temperature: f64, kind: Contrast) -> Value {
    let (size @ [count, width], [key_count, _]) = (shape(&queries.tensor), shape(keys));
    if !tape.uses_kernels() {
        return tape.in_tiles([queries], count, DEVICE_TILE.div_ceil(key_count), |[queries], rows| {
            let logits = queries.narrow(0, rows.start as i64, rows.len() as i64).matmul(&keys.tr()) / temperature;
            let logs = logits.log_softmax(1, Kind::Float);
            let terms =
                if kind == Contrast::OwnKey { logs.diagonal(rows.start as i64, 0, 1) } else { logs.exp() * logs };
            -terms.sum(Kind::Float) / count as f64
        });
    }
    let transposed = keys.tr().contiguous();
    let (all, keys, transposed) = (values(&queries.tensor), values(keys), values(&transposed));
    let (sharpness, factor) = (temperature.recip() as f32, (temperature * count as f64).recip() as f32);
    let (gradient, sums) = in_parts(size, true, TILE_QUERIES, |part, gradient, scratch| {
        scratch.resize((TILE_QUERIES + 1) * key_count, 0.0);
        let (weights, tile) = scratch.split_at_mut(key_count);
        let mut loss = 0.0;
        for (out, first) in
            gradient.unwrap_or_default().chunks_mut(TILE_QUERIES * width).zip(part.step_by(TILE_QUERIES))
        {
            let tile = &mut tile[..out.len() / width * key_count];
            product(
                rows_mut(tile, key_count),
                rows(&all[first * width..][..out.len()], width),
                rows(transposed, key_count),
            );
            for (products, row) in tile.chunks_exact_mut(key_count).zip(first..) {
                loss +=
                    loss_and_slopes(products, weights, (kind == Contrast::OwnKey).then_some(row), sharpness, factor);
            }
            product(rows_mut(out, width), rows(tile, key_count), rows(keys, width));
        }
        vec![loss]
    });
    tape.with_gradients(f64::from(sums[0]) / count as f64, [(queries, gradient.expect("it was asked for"))])
}

/// One query's loss. Its products are replaced by their gradients, times `factor`.
fn loss_and_slopes(products: &mut [f32], weights: &mut [f32], own: Option<usize>, sharpness: f32, factor: f32) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let top = largest(products);
            for (logit, weight) in products.iter_mut().zip(weights.iter_mut()) {
                *logit = (*logit - top) * sharpness;
                *weight = exp(if *logit < LEAST_EXPONENT { LEAST_EXPONENT } else { *logit });
            }
            let total = sum_pairs(weights, weights, |weight, _| weight);
            let (level, scale) =
                (own.map_or_else(|| dot(weights, products) / total, |own| products[own]), factor / total);
            if let Some(own) = own {
                for (slope, weight) in products.iter_mut().zip(&*weights) {
                    *slope = scale * weight;
                }
                products[own] -= factor;
            } else {
                for (slope, weight) in products.iter_mut().zip(&*weights) {
                    *slope = scale * weight * (level - *slope);
                }
            }
            total.ln() - level
        },
    )
}
