//! Dense layers, and the two ways in which models combine matrices.

use std::ops::Range;

use rayon::prelude::*;
use tch::Tensor;

use super::{Activation, BLOCK_ROWS};
use crate::models::engine::{Layer, Tape, Value, filled, shape, values};
use sliceweave::numerics::dense::{add_product, product, rows, rows_mut, sum_in_order};
use sliceweave::numerics::simd::vectorised;

/// The weights' gradient is summed in at most this many parts.
const MOST_PARTS: usize = 256;

/// `activation(input W' + b)`
pub fn affine(tape: &Tape, input: &Value, layer: Layer, activation: Activation) -> Value {
    let (weight, bias) = tape.layer(layer);
    if !tape.uses_kernels() {
        return Value::of(
            activation.expression(input.tensor.linear(&weight.tensor, bias.map(|bias| bias.tensor.shallow_clone()))),
        );
    }
    let ([count, inputs], [outputs, _]) = (shape(&input.tensor), shape(&weight.tensor));
    // Inputs by outputs, so that faer need not repack the weight for every block.
    let transposed = weight.tensor.tr().contiguous();
    let (input_rows, transposed) = (values(&input.tensor), rows(values(&transposed), outputs));
    let biases = bias.as_ref().map(|bias| values(&bias.tensor).repeat(BLOCK_ROWS));
    let output = filled([count, outputs], |out| {
        out.par_chunks_mut(BLOCK_ROWS * outputs).zip(input_rows.par_chunks(BLOCK_ROWS * inputs)).for_each(
            |(out, input)| {
                if let Some(biases) = &biases {
                    out.copy_from_slice(&biases[..out.len()]);
                    add_product(rows_mut(out, outputs), rows(input, inputs), transposed);
                } else {
                    product(rows_mut(out, outputs), rows(input, inputs), transposed);
                }
                activation.apply(out, outputs);
            },
        );
    });
    let sources: Vec<&Value> = [input, &weight].into_iter().chain(&bias).collect();
    let saved = (input.clone(), weight.clone(), output.shallow_clone());
    tape.record(output, &sources, move |gradient| backward(&saved.0, &saved.1, activation, &saved.2, gradient))
}

fn backward(
    input: &Value,
    weight: &Value,
    activation: Activation,
    output: &Tensor,
    gradient: &Tensor,
) -> Vec<Option<Tensor>> {
    let ([count, inputs], [outputs, _]) = (shape(&input.tensor), shape(&weight.tensor));
    let (input_rows, weights, output, gradient) =
        (values(&input.tensor), values(&weight.tensor), values(output), values(gradient));
    let (to_input, sums) = in_parts([count, inputs], input.needs_gradient(), BLOCK_ROWS, |part, to_input, scratch| {
        let span = |width: usize| part.start * width..part.end * width;
        let inner = activation.backward(&output[span(outputs)], &gradient[span(outputs)], outputs, scratch);
        if let Some(to_input) = to_input {
            product(rows_mut(to_input, inputs), rows(inner, outputs), rows(weights, inputs));
        }
        let mut sums = vec![0.0; outputs * (inputs + 1)];
        let (to_weight, to_bias) = sums.split_at_mut(outputs * inputs);
        product(rows_mut(to_weight, inputs), rows(inner, outputs).transpose(), rows(&input_rows[span(inputs)], inputs));
        add_rows(inner, to_bias);
        sums
    });
    let (to_weight, to_bias) = sums.split_at(outputs * inputs);
    vec![to_input, Some(Tensor::from_slice(to_weight).view_as(&weight.tensor)), Some(Tensor::from_slice(to_bias))]
}

/// Runs a backward step on parts of a matrix's rows. `run` gets its rows, their gradient to fill if
/// one is `wanted`, and scratch memory. What it returns is summed over the parts.
pub(super) fn in_parts(
    size @ [count, width]: [usize; 2],
    wanted: bool,
    least_rows: usize,
    run: impl Fn(Range<usize>, Option<&mut [f32]>, &mut Vec<f32>) -> Vec<f32> + Sync,
) -> (Option<Tensor>, Vec<f32>) {
    let part_rows = least_rows.max(count.div_ceil(MOST_PARTS));
    let run_part = |scratch: &mut Vec<f32>, (part, out): (usize, Option<&mut [f32]>)| {
        run(part * part_rows..count.min((part + 1) * part_rows), out, scratch)
    };
    let mut parts = Vec::new();
    let gradient = wanted.then(|| {
        filled(size, |out| {
            parts = out.par_chunks_mut(part_rows * width).map(Some).enumerate().map_init(Vec::new, run_part).collect()
        })
    });
    if !wanted {
        parts = (0..count.div_ceil(part_rows))
            .into_par_iter()
            .map(|part| (part, None))
            .map_init(Vec::new, run_part)
            .collect();
    }
    (gradient, sum_in_order(parts))
}

/// Adds every row of `block` to `sums`. Sixteen rows at a time make a whole number of SIMD lines.
pub(super) fn add_rows(block: &[f32], sums: &mut [f32]) {
    let mut wide = vec![0.0; 16 * sums.len()];
    vectorised(
        #[inline(always)]
        || {
            for rows in block.chunks(wide.len()) {
                for (sum, value) in wide.iter_mut().zip(rows) {
                    *sum += value;
                }
            }
        },
    );
    for row in wide.chunks_exact(sums.len()) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
}

pub fn add(tape: &Tape, left: &Value, right: &Value) -> Value {
    if !tape.uses_kernels() {
        return Value::of(left.tensor.as_ref() + right.tensor.as_ref());
    }
    tape.record(Tape::sum(&left.tensor, &right.tensor), &[left, right], |gradient| {
        vec![Some(gradient.shallow_clone()), Some(gradient.shallow_clone())]
    })
}

/// `[matrix, constant]`
pub fn append_columns(tape: &Tape, matrix: &Value, constant: &Tensor) -> Value {
    if !tape.uses_kernels() {
        return Value::of(Tensor::cat(&[matrix.tensor.as_ref(), constant], 1));
    }
    let ([count, width], [_, extra]) = (shape(&matrix.tensor), shape(constant));
    let joined = filled([count, width + extra], |out| {
        let sources = values(&matrix.tensor).par_chunks(width).zip(values(constant).par_chunks(extra));
        out.par_chunks_mut(width + extra).zip(sources).with_min_len(BLOCK_ROWS).for_each(|(out, (own, constant))| {
            out[..width].copy_from_slice(own);
            out[width..].copy_from_slice(constant);
        });
    });
    tape.record(joined, &[matrix], move |gradient| vec![Some(gradient.narrow(1, 0, width as i64).contiguous())])
}
