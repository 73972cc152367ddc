//! Reverse-mode gradients for one step.
//!
//! tch cannot give libtorch's autograd a custom function, so each kernel records its own backward
//! step here. With tensor expressions the tape stays empty and libtorch does the work.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rayon::prelude::*;
use tch::{Kind, Tensor};

use super::{Engine, Layer, ParameterId, Parameters, filled, values};

/// A tensor, and where a gradient with respect to it goes.
#[derive(Clone)]
pub struct Value {
    pub tensor: Rc<Tensor>,
    node: Option<usize>,
}

impl Value {
    /// An input, or the result of a tensor expression, whose history libtorch keeps.
    pub fn of(tensor: Tensor) -> Self {
        Self { tensor: Rc::new(tensor), node: None }
    }

    /// Whether a kernel needs to compute a gradient for it.
    pub fn needs_gradient(&self) -> bool {
        self.node.is_some()
    }

    pub fn scalar(&self) -> f64 {
        self.tensor.double_value(&[])
    }
}

/// From the output's gradient to those of the inputs, in their order.
type Backward = Box<dyn FnOnce(&Tensor) -> Vec<Option<Tensor>>>;

pub struct Tape {
    pub engine: Engine,
    /// These are the first nodes.
    parameters: Vec<Value>,
    steps: RefCell<Vec<(Vec<Option<usize>>, Backward)>>,
}

impl Tape {
    pub fn new(engine: Engine, parameters: &Parameters) -> Self {
        let leaf = |(node, tensor): (usize, &Tensor)| match engine {
            Engine::Kernels => Value { tensor: Rc::new(tensor.shallow_clone()), node: Some(node) },
            Engine::Tensors(_) => Value::of(tensor.detach().set_requires_grad(true)),
        };
        Self {
            engine,
            parameters: parameters.tensors.iter().enumerate().map(leaf).collect(),
            steps: RefCell::default(),
        }
    }

    /// For inference: it records nothing, so each intermediate result is freed after its last use.
    pub fn without_gradients(engine: Engine, parameters: &Parameters) -> Self {
        let parameters = parameters.tensors.iter().map(|tensor| Value::of(tensor.shallow_clone())).collect();
        Self { engine, parameters, steps: RefCell::default() }
    }

    pub fn uses_kernels(&self) -> bool {
        self.engine == Engine::Kernels
    }

    pub fn parameter(&self, id: ParameterId) -> Value {
        self.parameters[id.0].clone()
    }

    /// A layer's weight and bias.
    pub fn layer(&self, layer: Layer) -> (Value, Option<Value>) {
        (self.parameter(layer.weight), layer.bias.map(|bias| self.parameter(bias)))
    }

    /// Notes that a kernel made `output` from `inputs`.
    pub fn record(
        &self,
        output: Tensor,
        inputs: &[&Value],
        backward: impl FnOnce(&Tensor) -> Vec<Option<Tensor>> + 'static,
    ) -> Value {
        if !inputs.iter().any(|input| input.needs_gradient()) {
            return Value::of(output);
        }
        let mut steps = self.steps.borrow_mut();
        steps.push((inputs.iter().map(|input| input.node).collect(), Box::new(backward)));
        Value { tensor: Rc::new(output), node: Some(self.parameters.len() + steps.len() - 1) }
    }

    /// An operation too cheap to deserve a kernel. libtorch computes it and its gradient on any engine.
    pub fn expression<const N: usize>(
        &self,
        inputs: [&Value; N],
        formula: impl FnOnce([&Tensor; N]) -> Tensor,
    ) -> Value {
        if !self.uses_kernels() {
            return Value::of(formula(inputs.map(|input| input.tensor.as_ref())));
        }
        let leaves = inputs.map(|input| input.tensor.detach().set_requires_grad(input.needs_gradient()));
        let output = formula(leaves.each_ref());
        self.record(output.detach().contiguous(), &inputs, move |gradient| {
            output.reshape(-1).dot(&gradient.view(-1)).backward();
            leaves.iter().map(|leaf| Some(leaf.grad()).filter(Tensor::defined).map(|own| own.contiguous())).collect()
        })
    }

    /// A loss whose gradient with respect to each input is already known.
    pub fn with_gradients<const N: usize>(&self, loss: f64, inputs: [(&Value, Tensor); N]) -> Value {
        if !self.uses_kernels() {
            let linear: Tensor = inputs.iter().map(|(input, slope)| (&*input.tensor * slope).sum(Kind::Float)).sum();
            return Value::of(&linear - linear.detach() + loss);
        }
        let sources = inputs.each_ref().map(|(input, _)| *input);
        let slopes = inputs.map(|(_, slope)| slope);
        self.record(Tensor::from(loss as f32), &sources, move |weight| {
            slopes.into_iter().map(|slope| Some(if values(weight) == [1.0] { slope } else { slope * weight })).collect()
        })
    }

    /// The sum of a tensor expression over tiles of `rows`. Each tile is differentiated and freed before the next.
    pub fn in_tiles<const N: usize>(
        &self,
        inputs: [&Value; N],
        rows: usize,
        tile_rows: usize,
        formula: impl Fn([&Tensor; N], Range<usize>) -> Tensor,
    ) -> Value {
        let leaves = inputs.map(|input| input.tensor.detach().set_requires_grad(true));
        let tiles = (0..rows).step_by(tile_rows).map(|first| {
            let loss = formula(leaves.each_ref(), first..rows.min(first + tile_rows));
            loss.backward();
            loss.double_value(&[])
        });
        self.with_gradients(
            tiles.sum(),
            std::array::from_fn::<_, N, _>(|number| (inputs[number], leaves[number].grad())),
        )
    }

    /// Adds [`Self::gradients`] to `totals`.
    pub fn add_gradients(&self, losses: &[(f64, Value)], totals: &mut [Option<Tensor>]) {
        for (total, part) in totals.iter_mut().zip(self.gradients(losses)) {
            *total = match (total.take(), part) {
                (Some(total), Some(part)) => {
                    Some(if self.uses_kernels() { Self::sum(&total, &part) } else { total + part })
                }
                (total, part) => total.or(part),
            };
        }
    }

    /// The gradient of a weighted sum of losses, for each parameter that it depends on.
    pub fn gradients(&self, losses: &[(f64, Value)]) -> Vec<Option<Tensor>> {
        if !self.uses_kernels() {
            losses.iter().map(|(weight, loss)| loss.tensor.as_ref() * *weight).sum::<Tensor>().backward();
            return self.parameters.iter().map(|leaf| Some(leaf.tensor.grad()).filter(Tensor::defined)).collect();
        }
        let mut steps = self.steps.take();
        let mut gradients: Vec<Option<Tensor>> = (0..self.parameters.len() + steps.len()).map(|_| None).collect();
        for (weight, loss) in losses {
            accumulate(&mut gradients, loss.node, Some(Tensor::from(*weight as f32)));
        }
        while let Some((inputs, backward)) = steps.pop() {
            if let Some(gradient) = gradients.pop().flatten() {
                inputs
                    .into_iter()
                    .zip(backward(&gradient))
                    .for_each(|(input, part)| accumulate(&mut gradients, input, part));
            }
        }
        gradients
    }
}

fn accumulate(gradients: &mut [Option<Tensor>], node: Option<usize>, part: Option<Tensor>) {
    if let (Some(node), Some(part)) = (node, part) {
        gradients[node] = Some(match gradients[node].take() {
            Some(total) => Tape::sum(&total, &part),
            None => part,
        });
    }
}

impl Tape {
    /// `left + right` for CPU tensors of one shape, on all threads.
    pub fn sum(left: &Tensor, right: &Tensor) -> Tensor {
        const BLOCK: usize = 1 << 15;
        let terms = values(left).par_chunks(BLOCK).zip(values(right).par_chunks(BLOCK));
        let sum = filled([1, left.numel()], |out| {
            out.par_chunks_mut(BLOCK).zip(terms).for_each(|(out, (left, right))| {
                out.iter_mut().zip(left.iter().zip(right)).for_each(|(out, (left, right))| *out = left + right);
            });
        });
        sum.view_as(left)
    }
}
