//! Non-linearities, fused into the operation before them while its block is still in cache.

use tch::{Kind, Tensor};

use sliceweave::numerics::simd::{dot, exp, largest, sum_pairs, vectorised};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    None,
    Elu,
    Relu,
    /// Along each row.
    Softmax,
}

impl Activation {
    pub(super) fn expression(self, input: Tensor) -> Tensor {
        match self {
            Self::None => input,
            Self::Elu => input.elu(),
            Self::Relu => input.relu(),
            Self::Softmax => input.softmax(1, Kind::Float),
        }
    }

    pub fn apply(self, block: &mut [f32], width: usize) {
        vectorised(
            #[inline(always)]
            || match self {
                Self::None => {}
                Self::Elu => {
                    for value in block {
                        *value = elu(*value);
                    }
                }
                Self::Relu => block.iter_mut().for_each(|value| *value = value.max(0.0)),
                Self::Softmax => softmax(block, width),
            },
        );
    }

    /// From the gradient of `output` to that of the input, in `buffer` if they differ.
    pub(super) fn backward<'a>(
        self,
        output: &[f32],
        gradient: &'a [f32],
        width: usize,
        buffer: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        if self == Self::None {
            return gradient;
        }
        buffer.resize(gradient.len(), 0.0);
        self.backward_into(output, gradient, width, buffer);
        buffer
    }

    pub(super) fn backward_into(self, output: &[f32], gradient: &[f32], width: usize, out: &mut [f32]) {
        vectorised(
            #[inline(always)]
            || match self {
                Self::None => out.copy_from_slice(gradient),
                Self::Elu => {
                    for ((out, &output), &gradient) in out.iter_mut().zip(output).zip(gradient) {
                        *out = gradient * elu_slope(output);
                    }
                }
                Self::Relu => {
                    for ((out, &output), &gradient) in out.iter_mut().zip(output).zip(gradient) {
                        *out = if output > 0.0 { gradient } else { 0.0 };
                    }
                }
                Self::Softmax => {
                    for ((out, shares), gradient) in
                        out.chunks_exact_mut(width).zip(output.chunks_exact(width)).zip(gradient.chunks_exact(width))
                    {
                        let mean = dot(shares, gradient);
                        for ((out, share), gradient) in out.iter_mut().zip(shares).zip(gradient) {
                            *out = share * (gradient - mean);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
pub(super) fn elu(value: f32) -> f32 {
    if value > 0.0 { value } else { exp(value) - 1.0 }
}

/// The ELU's derivative, from its output.
#[inline(always)]
pub(super) fn elu_slope(output: f32) -> f32 {
    if output > 0.0 { 1.0 } else { output + 1.0 }
}

/// In three sweeps, so that the exponentials run over the whole block and not row by short row.
#[inline(always)]
fn softmax(block: &mut [f32], width: usize) {
    /// Smaller shares vanish beside 1, and their products would be denormals, which are slow.
    const LEAST_EXPONENT: f32 = -40.0;
    for row in block.chunks_exact_mut(width) {
        let largest = largest(row);
        for value in row {
            *value -= largest;
        }
    }
    for value in block.iter_mut() {
        *value = exp(if *value < LEAST_EXPONENT { LEAST_EXPONENT } else { *value });
    }
    for row in block.chunks_exact_mut(width) {
        let factor = 1.0 / sum_pairs(row, row, |value, _| value);
        for value in row {
            *value *= factor;
        }
    }
}
