//! Losses that are means over rows or entries.

use rayon::prelude::*;
use tch::{Reduction, Tensor};

use super::BLOCK_ROWS;
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::numerics::simd::{squared_distance, vectorised};

/// Sums the blocks' losses in their order, and divides.
pub(super) fn mean_of(blocks: impl IndexedParallelIterator<Item = f32>, count: usize) -> Tensor {
    Tensor::from((blocks.map(f64::from).collect::<Vec<_>>().iter().sum::<f64>() / count as f64) as f32)
}

/// The mean over entries of `(estimate - target)^2`. No gradient reaches the target.
pub fn mean_squared_error(tape: &Tape, estimate: &Value, target: &Value) -> Value {
    if !tape.uses_kernels() {
        return Value::of(estimate.tensor.mse_loss(&target.tensor.detach(), Reduction::Mean));
    }
    let size @ [count, width] = shape(&estimate.tensor);
    let (block, operands) = (BLOCK_ROWS * width, [estimate.tensor.clone(), target.tensor.clone()]);
    let blocks = values(&estimate.tensor).par_chunks(block).zip(values(&target.tensor).par_chunks(block));
    let squares = blocks.map(|(estimate, target)| {
        vectorised(
            #[inline(always)]
            || squared_distance(estimate, target),
        )
    });
    tape.record(mean_of(squares, count * width), &[estimate], move |weight| {
        let factor = 2.0 * values(weight)[0] / (count * width) as f32;
        let blocks = values(&operands[0]).par_chunks(block).zip(values(&operands[1]).par_chunks(block));
        vec![Some(filled(size, |out| {
            out.par_chunks_mut(block).zip(blocks).for_each(|(out, (estimate, target))| {
                out.iter_mut()
                    .zip(estimate.iter().zip(target))
                    .for_each(|(out, (estimate, target))| *out = factor * (estimate - target));
            });
        }))]
    })
}
