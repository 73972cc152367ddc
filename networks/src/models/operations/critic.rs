//! INSTINCT's discriminator, from its input to its losses and their gradients in one sweep.

mod sweep;

use tch::{Kind, Tensor};

use super::affine::in_parts;
use super::{Activation, BLOCK_ROWS, affine};
use crate::models::engine::{Layer, Tape, Value, shape, values};
use sweep::Sweep;

/// A softmax layer, under one logit for being real and one logit per class. All have biases.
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

/// The rows to judge: `input`, after the affine layer `last` if there is one.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub input: &'a Value,
    pub last: Option<Layer>,
}

/// The losses, and a term to add to the objective. That term stands only for its gradients.
pub fn judge(tape: &Tape, rows: Rows<'_>, critic: Critic, classes: &[u32], stakes: Stakes) -> (Terms, Value) {
    let layers = [critic.hidden, critic.real, critic.class].into_iter().chain(rows.last).map(|layer| tape.layer(layer));
    let parameters: Vec<Value> = layers.flat_map(|(weight, bias)| [weight].into_iter().chain(bias)).collect();
    let tensors: Vec<&Tensor> = parameters.iter().map(|parameter| parameter.tensor.as_ref()).collect();
    if tape.uses_kernels() {
        let (losses, gradients) = kernel(rows.input, &tensors, classes, stakes);
        let inputs: Vec<&Value> = [rows.input].into_iter().chain(&parameters).collect();
        let term = tape.record(Tensor::from(0f32), &inputs, |weight| {
            assert_eq!(values(weight), [1.0], "the stakes are this term's weights");
            gradients
        });
        return (losses, term);
    }
    let rows = rows.last.map_or(rows.input.clone(), |layer| affine(tape, rows.input, layer, Activation::None)).tensor;
    let classes = tape.engine.indices(classes.iter().map(|&class| class as usize));
    let of_rows = expression(&rows, std::array::from_fn(|number| tensors[number].detach()), &classes);
    let of_critic = expression(&rows.detach(), std::array::from_fn(|number| tensors[number].shallow_clone()), &classes);
    let weighted = of_rows.iter().zip(stakes.rows).chain(of_critic.iter().zip(stakes.critic));
    let term = Value::of(weighted.map(|(loss, stake)| loss * stake).sum());
    (of_rows.map(|loss| loss.double_value(&[])), term)
}

fn expression(rows: &Tensor, parameters: [Tensor; 6], classes: &Tensor) -> [Tensor; 3] {
    let [weight, bias, real_weight, real_bias, class_weight, class_bias] = parameters;
    let hidden = rows.linear(&weight, Some(bias)).softmax(1, Kind::Float);
    let real = hidden.linear(&real_weight, Some(real_bias));
    let class = hidden.linear(&class_weight, Some(class_bias)).cross_entropy_for_logits(classes);
    [(-&real).softplus().mean(Kind::Float), real.softplus().mean(Kind::Float), class]
}

/// The losses, and the gradients of the input and then of the parameters.
///
/// The last layer and the critic's first are both affine, so they are applied as one and the wide
/// rows between them are never formed.
fn kernel(input: &Value, parameters: &[&Tensor], classes: &[u32], stakes: Stakes) -> (Terms, Vec<Option<Tensor>>) {
    let (own_weight, own_bias, last) = (parameters[0], parameters[1], parameters.get(6).zip(parameters.get(7)));
    let (weight, bias) = match last {
        Some((&weight, &bias)) => (own_weight.matmul(weight), own_bias.addmv(own_weight, bias)),
        None => (own_weight.shallow_clone(), own_bias.shallow_clone()),
    };
    let heads = [2, 3].map(|first| Tensor::cat(&[parameters[first], parameters[first + 2]], 0));
    let (size @ [count, _], transposed) = (shape(&input.tensor), weight.tr().contiguous());
    let sweep = Sweep {
        input: values(&input.tensor),
        classes,
        hidden: [&weight, &transposed, &bias].map(values),
        heads: heads.each_ref().map(values),
        stakes: [stakes.rows, stakes.critic].map(|terms| terms.map(|stake| (stake / count as f64) as f32)),
    };
    let (to_input, sums) = in_parts(size, input.needs_gradient(), BLOCK_ROWS, |block, to_input, scratch| {
        sweep.run(block, to_input, scratch)
    });

    let parts = Tensor::from_slice(&sums).split_with_sizes(sweep.lengths().map(|length| length as i64), 0);
    let [rows_weight, to_weight, to_heads] =
        [(1, &weight), (3, &weight), (5, &heads[0])].map(|(part, like)| parts[part].view_as(like));
    let (rows_bias, to_bias, to_head_biases) = (&parts[2], &parts[4], &parts[6]);
    let mut gradients = vec![to_weight, to_bias.shallow_clone()];
    gradients.extend(
        [(0, 1), (1, i64::MAX)]
            .into_iter()
            .flat_map(|(start, end)| [&to_heads, to_head_biases].map(|heads| heads.slice(0, start, end, 1))),
    );
    if let Some((last_weight, last_bias)) = last {
        gradients[0] = gradients[0].matmul(&last_weight.tr()).addr(to_bias, last_bias);
        gradients.extend([own_weight.tr().matmul(&rows_weight), own_weight.tr().mv(rows_bias)]);
    }
    let losses = std::array::from_fn(|loss| f64::from(sums[loss]) / count as f64);
    (losses, [to_input].into_iter().chain(gradients.into_iter().map(Some)).collect())
}
