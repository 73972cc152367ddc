//! A model's named weights.

use rand::RngExt;
use tch::{Device, Tensor};

use sliceweave::numerics::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterId(pub(super) usize);

/// An affine map. Its weight is stored outputs by inputs.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub weight: ParameterId,
    pub bias: Option<ParameterId>,
}

pub struct Parameters {
    pub names: Vec<String>,
    pub tensors: Vec<Tensor>,
    device: Device,
    /// Weights are drawn on the CPU, so that a seed starts every device alike.
    random: Random,
}

impl Parameters {
    pub fn new(device: Device, random: Random) -> Self {
        Self { names: Vec::new(), tensors: Vec::new(), device, random }
    }

    /// A parameter whose entries are uniform between `-bound` and `bound`.
    pub fn uniform(&mut self, name: String, shape: &[usize], bound: f32) -> ParameterId {
        let entries: Vec<f32> =
            (0..shape.iter().product()).map(|_| bound * self.random.random_range(-1.0..1.0)).collect();
        let shape: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        self.add(name, Tensor::from_slice(&entries).view(shape.as_slice()))
    }

    /// A vector whose entries all start at `value`.
    pub fn constant(&mut self, name: String, length: usize, value: f32) -> ParameterId {
        self.add(name, Tensor::from_slice(&vec![value; length]))
    }

    fn add(&mut self, name: String, tensor: Tensor) -> ParameterId {
        self.names.push(name);
        self.tensors.push(tensor.to(self.device));
        ParameterId(self.tensors.len() - 1)
    }

    /// A layer with Glorot's uniform weights and no bias.
    pub fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Layer {
        let weight =
            self.uniform(format!("{name}.weight"), &[outputs, inputs], (6.0 / (inputs + outputs) as f32).sqrt());
        Layer { weight, bias: None }
    }

    /// A layer with Glorot's uniform weights, and a bias within one over the root of `inputs`.
    pub fn affine(&mut self, name: &str, inputs: usize, outputs: usize) -> Layer {
        let linear = self.linear(name, inputs, outputs);
        Layer { bias: Some(self.uniform(format!("{name}.bias"), &[outputs], (inputs as f32).sqrt().recip())), ..linear }
    }

    /// A layer that starts as the zero map.
    pub fn zeros(&mut self, name: &str, inputs: usize, outputs: usize) -> Layer {
        let weight = self.uniform(format!("{name}.weight"), &[outputs, inputs], 0.0);
        Layer { weight, bias: Some(self.uniform(format!("{name}.bias"), &[outputs], 0.0)) }
    }
}
