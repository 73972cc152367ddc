//! Batch normalisation of each column, followed by an ELU.

use rayon::prelude::*;
use tch::{Kind, Tensor};

use super::BLOCK_ROWS;
use super::activation::{elu, elu_slope};
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::numerics::dense::sum_in_order;
use sliceweave::numerics::simd::vectorised;

/// Added to a variance before its root is taken.
pub const VARIANCE_FLOOR: f64 = 1e-5;

/// `ELU(gamma (input - mean) / sqrt(variance + floor) + beta)`, and that mean and population variance.
/// They are the input's own unless `stored` gives them, which is only for a tape without gradients.
pub fn normalise(
    tape: &Tape,
    input: &Value,
    [gamma, beta]: [&Value; 2],
    stored: Option<[Tensor; 2]>,
) -> (Value, [Tensor; 2]) {
    let rows = input.tensor.as_ref();
    if !tape.uses_kernels() {
        let [mean, variance] =
            stored.unwrap_or_else(|| [rows.mean_dim(0, false, Kind::Float), rows.var_dim(0, false, false)]);
        let standard = (rows - &mean) * (&variance + VARIANCE_FLOOR).rsqrt();
        return (Value::of((standard * &*gamma.tensor + &*beta.tensor).elu()), [mean.detach(), variance.detach()]);
    }
    let size @ [_, width] = shape(rows);
    let [mean, variance] = stored.unwrap_or_else(|| moments(values(rows), width));
    let inverse = (&variance + VARIANCE_FLOOR).rsqrt();
    let scale = &inverse * &*gamma.tensor;
    let [means, scales, betas] = [&mean, &scale, &beta.tensor].map(|vector| &values(vector)[..width]);
    let output = filled(size, |out| {
        out.par_chunks_mut(BLOCK_ROWS * width).zip(values(rows).par_chunks(BLOCK_ROWS * width)).for_each(
            |(out, rows)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (out, row) in out.chunks_exact_mut(width).zip(rows.chunks_exact(width)) {
                            for ((((out, value), mean), scale), beta) in
                                out.iter_mut().zip(row).zip(means).zip(scales).zip(betas)
                            {
                                *out = elu((value - mean) * scale + beta);
                            }
                        }
                    },
                );
            },
        );
    });
    let saved = [rows, &output, &mean, &inverse, &scale].map(Tensor::shallow_clone);
    (tape.record(output, &[input, gamma, beta], move |gradient| backward(&saved, gradient)), [mean, variance])
}

/// Two sums per column. `add` adds the terms of the row that starts at a place.
fn column_sums(entries: usize, width: usize, add: impl Fn(usize, &mut [f32], &mut [f32]) + Sync) -> [Tensor; 2] {
    let parts = (0..entries).into_par_iter().step_by(BLOCK_ROWS * width).map(|start| {
        let mut sums = vec![0.0; 2 * width];
        let (first, second) = sums.split_at_mut(width);
        vectorised(
            #[inline(always)]
            || {
                for place in (start..entries.min(start + BLOCK_ROWS * width)).step_by(width) {
                    add(place, first, second);
                }
            },
        );
        sums
    });
    let sums = sum_in_order(parts.collect());
    [&sums[..width], &sums[width..]].map(Tensor::from_slice)
}

/// In one pass, around a rough mean, so that the squares do not cancel.
fn moments(matrix: &[f32], width: usize) -> [Tensor; 2] {
    let around = |rows: &[f32], centre: &Tensor| {
        let centres = values(centre);
        let sums = column_sums(
            rows.len(),
            width,
            #[inline(always)]
            |place, sums, squares| {
                for (((sum, square), value), centre) in
                    sums.iter_mut().zip(squares).zip(&rows[place..][..width]).zip(centres)
                {
                    *sum += value - centre;
                    *square += (value - centre) * (value - centre);
                }
            },
        );
        let [offset, square] = sums.map(|sum| sum / (rows.len() / width) as f64);
        [centre + &offset, (square - offset.square()).relu()]
    };
    let [rough, _] = around(&matrix[..matrix.len().min(16 * width)], &Tensor::from_slice(&matrix[..width]));
    around(matrix, &rough)
}

fn backward([input, output, mean, inverse, scale]: &[Tensor; 5], gradient: &Tensor) -> Vec<Option<Tensor>> {
    let size @ [count, width] = shape(input);
    let ([input, output, gradient], means) = ([input, output, gradient].map(values), &values(mean)[..width]);
    let terms = |place: usize| {
        let inner = gradient[place..][..width].iter().zip(&output[place..][..width]);
        let centred = input[place..][..width].iter().zip(means);
        inner.zip(centred).map(|((gradient, &output), (value, mean))| (gradient * elu_slope(output), value - mean))
    };
    let [to_beta, products] = column_sums(
        input.len(),
        width,
        #[inline(always)]
        |place, sums, products| {
            for ((sum, product), (inner, centred)) in sums.iter_mut().zip(products).zip(terms(place)) {
                *sum += inner;
                *product += inner * centred;
            }
        },
    );
    let to_gamma = products * inverse;
    let [level, tilt] = [&to_beta / count as f64, &to_gamma * inverse / count as f64];
    let [scales, levels, tilts] = [scale, &level, &tilt].map(values);
    let to_input = filled(size, |out| {
        out.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
            vectorised(
                #[inline(always)]
                || {
                    for (out, row) in out.chunks_exact_mut(width).zip(block * BLOCK_ROWS..) {
                        for ((((out, (inner, centred)), scale), level), tilt) in
                            out.iter_mut().zip(terms(row * width)).zip(scales).zip(levels).zip(tilts)
                        {
                            *out = scale * (inner - level - centred * tilt);
                        }
                    }
                },
            );
        });
    });
    vec![Some(to_input), Some(to_gamma), Some(to_beta)]
}
