//! The discriminator's kernel on one block of rows, which stays in cache from input to gradients.

use std::ops::Range;

use crate::models::operations::Activation;
use crate::models::operations::affine::add_rows;
use sliceweave::numerics::dense::{add_product, product, rows, rows_mut, split_at_bounds};
use sliceweave::numerics::simd::{exp, vectorised};

pub struct Sweep<'a> {
    pub input: &'a [f32],
    pub classes: &'a [u32],
    /// The hidden layer's weight, the same transposed, and its bias.
    pub hidden: [&'a [f32]; 3],
    /// The weight and bias of the realness head followed by the classes'.
    pub heads: [&'a [f32]; 2],
    /// For the rows and for the critic, divided by the number of rows.
    pub stakes: [[f32; 3]; 2],
}

impl Sweep<'_> {
    /// The lengths of what [`Self::run`] returns end to end: the three losses; the hidden weight's and bias's
    /// gradients under the rows' stakes, then under the critic's; the heads' weight's and bias's under the critic's.
    pub fn lengths(&self) -> [usize; 7] {
        let ([weight, _, bias], [heads, head_biases]) = (self.hidden.map(<[f32]>::len), self.heads.map(<[f32]>::len));
        [3, weight, bias, weight, bias, heads, head_biases]
    }

    pub fn run(&self, block: Range<usize>, to_input: Option<&mut [f32]>, scratch: &mut Vec<f32>) -> Vec<f32> {
        let ([weight, transposed, bias], [head_weights, head_biases]) = (self.hidden, self.heads);
        let (count, heads, width, inputs) = (block.len(), head_biases.len(), bias.len(), weight.len() / bias.len());
        let input = rows(&self.input[block.start * inputs..block.end * inputs], inputs);
        let [hidden, to_hidden, to_inner, logits, slopes, to_logits] =
            cut(scratch, [width, width, width, heads, heads, heads].map(|width| width * count));
        let mut sums = Vec::new();
        let [losses, rows_weight, rows_bias, to_weight, to_bias, to_heads, to_head_biases] =
            cut(&mut sums, self.lengths());

        hidden.chunks_exact_mut(width).for_each(|row| row.copy_from_slice(bias));
        add_product(rows_mut(hidden, width), input, rows(transposed, width));
        Activation::Softmax.apply(hidden, width);
        // The logits are stored head by head, so that the work on them vectorises across rows.
        logits.chunks_exact_mut(count).zip(head_biases).for_each(|(logits, &bias)| logits.fill(bias));
        add_product(rows_mut(logits, count), rows(head_weights, width), rows(hidden, width).transpose());
        losses.copy_from_slice(&losses_and_slopes(logits, &self.classes[block], slopes));

        let mut backward = |[real, fake, class]: [f32; 3],
                            to_input: Option<&mut [f32]>,
                            to_weight: &mut [f32],
                            to_bias: &mut [f32]| {
            to_logits
                .iter_mut()
                .zip(&slopes[..count])
                .for_each(|(out, sigmoid)| *out = real * (sigmoid - 1.0) + fake * sigmoid);
            to_logits[count..].iter_mut().zip(&slopes[count..]).for_each(|(out, error)| *out = class * error);
            product(rows_mut(to_hidden, width), rows(to_logits, count).transpose(), rows(head_weights, width));
            Activation::Softmax.backward_into(hidden, to_hidden, width, to_inner);
            product(rows_mut(to_weight, inputs), rows(to_inner, width).transpose(), input);
            add_rows(to_inner, to_bias);
            if let Some(to_input) = to_input {
                product(rows_mut(to_input, inputs), rows(to_inner, width), rows(weight, inputs));
            }
        };
        if to_input.is_some() {
            backward(self.stakes[0], to_input, rows_weight, rows_bias);
        }
        backward(self.stakes[1], None, to_weight, to_bias);
        product(rows_mut(to_heads, width), rows(to_logits, count), rows(hidden, width));
        to_head_biases
            .iter_mut()
            .zip(to_logits.chunks_exact(count))
            .for_each(|(sum, gradients)| *sum = gradients.iter().sum());
        sums
    }
}

/// Grows `memory` as needed, and cuts pieces of these lengths from it.
fn cut<const N: usize>(memory: &mut Vec<f32>, lengths: [usize; N]) -> [&mut [f32]; N] {
    memory.resize(memory.len().max(lengths.iter().sum()), 0.0);
    let bounds = (0..=N).map(|pieces| lengths[..pieces].iter().sum());
    split_at_bounds(memory, bounds).try_into().expect("there is one more bound than pieces")
}

/// Sums the three losses. `slopes` gets the realness's sigmoid, then the classes' softmax less 1 at the true class.
fn losses_and_slopes(logits: &[f32], classes: &[u32], slopes: &mut [f32]) -> [f32; 3] {
    let count = classes.len();
    let ((real, logits), (sigmoids, shares)) = (logits.split_at(count), slopes.split_at_mut(count));
    let (mut largest, mut totals) = (logits[..count].to_vec(), vec![0.0; count]);
    vectorised(
        #[inline(always)]
        || {
            for (sigmoid, &logit) in sigmoids.iter_mut().zip(real) {
                *sigmoid = 1.0 / (1.0 + exp(-logit));
            }
            for logits in logits.chunks_exact(count) {
                for (largest, &logit) in largest.iter_mut().zip(logits) {
                    *largest = largest.max(logit);
                }
            }
            for (shares, logits) in shares.chunks_exact_mut(count).zip(logits.chunks_exact(count)) {
                for (((share, total), logit), largest) in shares.iter_mut().zip(&mut totals).zip(logits).zip(&largest) {
                    *share = exp(logit - largest);
                    *total += *share;
                }
            }
            for shares in shares.chunks_exact_mut(count) {
                for (share, total) in shares.iter_mut().zip(&totals) {
                    *share /= total;
                }
            }
        },
    );
    let mut losses = [0.0; 3];
    for (row, &class) in classes.iter().enumerate() {
        // By way of the larger probability, which cannot underflow.
        let smaller_loss = -sigmoids[row].max(1.0 - sigmoids[row]).ln();
        let place = class as usize * count + row;
        losses[0] += smaller_loss + (-real[row]).max(0.0);
        losses[1] += smaller_loss + real[row].max(0.0);
        losses[2] += totals[row].ln() + largest[row] - logits[place];
        shares[place] -= 1.0;
    }
    losses
}
