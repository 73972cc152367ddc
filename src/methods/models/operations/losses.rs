//! Losses that are means over rows or entries.

use std::rc::Rc;

use rayon::prelude::*;
use tch::{Kind, Reduction, Tensor};

use super::{Activation, BLOCK_ROWS};
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::numerics::simd::{largest, squared_distance, vectorised};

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

/// The mean of `ln(1 + exp(sign * logit))`: the log loss for "fake" if `sign` is 1, for "real" if -1.
pub fn mean_softplus(tape: &Tape, logits: &Value, sign: f64) -> Value {
    let signed = logits.tensor.as_ref() * sign;
    let loss = signed.softplus().mean(Kind::Float);
    if !tape.uses_kernels() {
        return Value::of(loss);
    }
    // One number per row is too little work to be worth a kernel.
    tape.record(loss, &[logits], move |weight| vec![Some(signed.sigmoid() * (weight * (sign / signed.numel() as f64)))])
}

/// The mean over rows of `-ln softmax(logits)[class]`.
pub fn cross_entropy(tape: &Tape, logits: &Value, classes: &Rc<[u32]>) -> Value {
    if !tape.uses_kernels() {
        return Value::of(
            logits.tensor.cross_entropy_for_logits(&tape.engine.indices(classes.iter().map(|&class| class as usize))),
        );
    }
    let size @ [count, width] = shape(&logits.tensor);
    let blocks = values(&logits.tensor).par_chunks(BLOCK_ROWS * width).zip(classes.par_chunks(BLOCK_ROWS));
    let mut loss = Tensor::new();
    // The gradient but for its factor: the softmax, less 1 at the class.
    let errors = filled(size, |out| {
        let losses = out.par_chunks_mut(BLOCK_ROWS * width).zip(blocks).map(|(shares, (logits, classes))| {
            shares.copy_from_slice(logits);
            Activation::Softmax.apply(shares, width);
            let rows = shares.chunks_exact_mut(width).zip(logits.chunks_exact(width)).zip(classes);
            let row_losses = rows.map(|((shares, logits), &class)| {
                // By way of the largest share, which cannot underflow.
                let loss = largest(logits) - logits[class as usize] - largest(shares).ln();
                shares[class as usize] -= 1.0;
                loss
            });
            row_losses.sum()
        });
        loss = mean_of(losses, count);
    });
    tape.record(loss, &[logits], move |weight| vec![Some(errors * (weight / count as f64))])
}
