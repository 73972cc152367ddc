//! INSTINCT's discriminator, from its input to its losses and their gradients in one sweep.

use tch::{Kind, Tensor};

use super::Activation;
use super::affine::{add_rows, in_parts};
use crate::models::engine::{Layer, Tape, Value, shape, values};
use sliceweave::numerics::dense::{add_product, product, rows, rows_mut, split_at_bounds};
use sliceweave::numerics::simd::{exp, vectorised};

/// Half the usual block, since several of its arrays are in use at once.
const BLOCK_ROWS: usize = super::BLOCK_ROWS / 2;

/// A softmax layer, under one logit for being real and one logit per class.
#[derive(Clone, Copy)]
pub struct Critic {
    pub hidden: Layer,
    pub real: Layer,
    pub class: Layer,
}

/// One number for each of the three mean log losses: of taking the rows for real, of taking them
/// for fake, and of assigning them to their classes.
pub type Terms = [f64; 3];

/// How much each loss counts in the gradient of the rows, and in that of the critic's own weights.
#[derive(Clone, Copy)]
pub struct Stakes {
    pub rows: Terms,
    pub critic: Terms,
}

/// The losses, and a term to add to the objective. That term stands only for its gradients.
pub fn judge(tape: &Tape, input: &Value, critic: Critic, classes: &[u32], stakes: Stakes) -> (Terms, Value) {
    let layers = [critic.hidden, critic.real, critic.class].map(|layer| tape.layer(layer));
    let parameters: Vec<&Value> = layers.iter().flat_map(|(weight, bias)| [weight].into_iter().chain(bias)).collect();
    let tensors = |convert: fn(&Tensor) -> Tensor| -> [Tensor; 6] {
        std::array::from_fn(|number| convert(&parameters[number].tensor))
    };
    if !tape.uses_kernels() {
        let classes = tape.engine.indices(classes.iter().map(|&class| class as usize));
        let of_rows = expression(&input.tensor, tensors(Tensor::detach), &classes);
        let of_critic = expression(&input.tensor.detach(), tensors(Tensor::shallow_clone), &classes);
        let weighted = of_rows.iter().zip(stakes.rows).chain(of_critic.iter().zip(stakes.critic));
        let term = Value::of(weighted.map(|(loss, stake)| loss * stake).sum());
        return (of_rows.map(|loss| loss.double_value(&[])), term);
    }

    let [weight, bias, real_weight, real_bias, class_weight, class_bias] = tensors(Tensor::shallow_clone);
    let (heads, head_biases) = (Tensor::cat(&[real_weight, class_weight], 0), Tensor::cat(&[real_bias, class_bias], 0));
    let (size @ [count, inputs], transposed) = (shape(&input.tensor), weight.tr().contiguous());
    let sweep = Sweep {
        input: values(&input.tensor),
        classes,
        weight: values(&weight),
        transposed: values(&transposed),
        biases: values(&bias).repeat(BLOCK_ROWS),
        heads: values(&heads),
        head_biases: values(&head_biases),
        stakes: [stakes.rows, stakes.critic].map(|terms| terms.map(|stake| (stake / count as f64) as f32)),
    };
    let (to_input, sums) = in_parts(size, input.needs_gradient(), BLOCK_ROWS, |first, to_input, scratch| {
        sweep.run(first, to_input, scratch)
    });

    let (hidden, classes) = (bias.numel(), head_biases.numel() - 1);
    let lengths = [3, hidden * inputs, hidden, hidden, classes * hidden, 1, classes].map(|length| length as i64);
    let parts = Tensor::from_slice(&sums).split_with_sizes(lengths, 0);
    let to_parameters = [1, 2, 3, 5, 4, 6]
        .into_iter()
        .zip(&parameters)
        .map(|(part, parameter)| Some(parts[part].view_as(&parameter.tensor)));
    let gradients = [to_input].into_iter().chain(to_parameters).collect();
    let term = tape.record(Tensor::from(0f32), &[&[input], parameters.as_slice()].concat(), |weight| {
        assert_eq!(values(weight), [1.0], "the stakes are this term's weights");
        gradients
    });
    (std::array::from_fn(|loss| f64::from(sums[loss]) / count as f64), term)
}

fn expression(input: &Tensor, parameters: [Tensor; 6], classes: &Tensor) -> [Tensor; 3] {
    let [weight, bias, real_weight, real_bias, class_weight, class_bias] = parameters;
    let hidden = input.linear(&weight, Some(bias)).softmax(1, Kind::Float);
    let real = hidden.linear(&real_weight, Some(real_bias));
    let class = hidden.linear(&class_weight, Some(class_bias)).cross_entropy_for_logits(classes);
    [(-&real).softplus().mean(Kind::Float), real.softplus().mean(Kind::Float), class]
}

struct Sweep<'a> {
    input: &'a [f32],
    classes: &'a [u32],
    weight: &'a [f32],
    transposed: &'a [f32],
    /// The hidden bias, once for each row of a block.
    biases: Vec<f32>,
    /// The realness head's row, then each class's.
    heads: &'a [f32],
    head_biases: &'a [f32],
    /// For the rows and for the critic, divided by the number of rows.
    stakes: [[f32; 3]; 2],
}

impl Sweep<'_> {
    /// One block's three losses, then its gradients of the hidden weight and bias and of the heads' weights and biases.
    fn run(&self, block: std::ops::Range<usize>, to_input: Option<&mut [f32]>, scratch: &mut Vec<f32>) -> Vec<f32> {
        let (count, heads, width) = (block.len(), self.head_biases.len(), self.biases.len() / BLOCK_ROWS);
        let inputs = self.weight.len() / width;
        let input = rows(&self.input[block.start * inputs..block.end * inputs], inputs);
        scratch.resize(scratch.len().max((3 * width + 3 * heads) * count), 0.0);
        let bounds = [0, width, 2 * width, 3 * width, 3 * width + heads, 3 * width + 2 * heads, 3 * width + 3 * heads];
        let [hidden, to_hidden, to_inner, logits, slopes, to_logits] = cut(scratch, bounds.map(|bound| bound * count));

        hidden.chunks_mut(self.biases.len()).for_each(|hidden| hidden.copy_from_slice(&self.biases[..hidden.len()]));
        add_product(rows_mut(hidden, width), input, rows(self.transposed, width));
        Activation::Softmax.apply(hidden, width);
        // The logits are stored head by head, so that the work on them vectorises across rows.
        logits.chunks_exact_mut(count).zip(self.head_biases).for_each(|(logits, &bias)| logits.fill(bias));
        add_product(rows_mut(logits, count), rows(self.heads, width), rows(hidden, width).transpose());
        let losses = losses_and_slopes(logits, &self.classes[block], slopes);

        let mut backward = |[real, fake, class]: [f32; 3], to_logits: &mut [f32], to_inner: &mut [f32]| {
            to_logits
                .iter_mut()
                .zip(&slopes[..count])
                .for_each(|(out, sigmoid)| *out = real * (sigmoid - 1.0) + fake * sigmoid);
            to_logits.iter_mut().zip(slopes.iter()).skip(count).for_each(|(out, error)| *out = class * error);
            product(rows_mut(to_hidden, width), rows(to_logits, count).transpose(), rows(self.heads, width));
            Activation::Softmax.backward_into(hidden, to_hidden, width, to_inner);
        };
        if let Some(to_input) = to_input {
            backward(self.stakes[0], to_logits, to_inner);
            product(rows_mut(to_input, inputs), rows(to_inner, width), rows(self.weight, inputs));
        }
        backward(self.stakes[1], to_logits, to_inner);

        let ends = [0, 3, width * inputs, width, heads * width, heads].into_iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        let mut sums = vec![0.0; ends.clone().last().unwrap_or(0)];
        let [to_losses, to_weight, to_bias, to_heads, to_head_biases] = cut(&mut sums, ends);
        to_losses.copy_from_slice(&losses);
        product(rows_mut(to_weight, inputs), rows(to_inner, width).transpose(), input);
        add_rows(to_inner, to_bias);
        product(rows_mut(to_heads, width), rows(to_logits, count), rows(hidden, width));
        to_head_biases
            .iter_mut()
            .zip(to_logits.chunks_exact(count))
            .for_each(|(sum, gradients)| *sum = gradients.iter().sum());
        sums
    }
}

fn cut<const N: usize>(values: &mut [f32], bounds: impl IntoIterator<Item = usize>) -> [&mut [f32]; N] {
    split_at_bounds(values, bounds).try_into().expect("there is one more bound than pieces")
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
