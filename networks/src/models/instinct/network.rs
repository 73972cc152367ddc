//! INSTINCT's encoder, decoder, noise generator and discriminator.

use std::rc::Rc;

use tch::Tensor;

use super::InstinctRecipe;
use crate::models::engine::{Layer, ParameterId, Parameters, Tape, Value};
use crate::models::operations::{Activation, Critic, Edges, affine, append_columns, attend};

/// The names of the discriminator's parameters start with this.
pub const CRITIC: &str = "critic";

pub struct Network {
    encoder: Vec<Layer>,
    /// With a graph: the two keys of each encoder layer but the last.
    keys: Vec<[ParameterId; 2]>,
    decoder: Vec<Layer>,
    noise: Option<Layer>,
    pub critic: Option<Critic>,
}

impl Network {
    pub fn new(
        parameters: &mut Parameters,
        recipe: &InstinctRecipe,
        inputs: usize,
        slices: usize,
        has_graph: bool,
    ) -> Self {
        let widths = [&[inputs], recipe.hidden.as_slice(), &[recipe.latent]].concat();
        let encoder_layer = if has_graph { Parameters::linear } else { Parameters::affine };
        let encoder = widths
            .windows(2)
            .zip(1..)
            .map(|(pair, number)| encoder_layer(parameters, &format!("encoder{number}"), pair[0], pair[1]))
            .collect();
        let keys = recipe.hidden.iter().zip(1..).filter(|_| has_graph).map(|(&width, number)| {
            ["self", "neighbour"]
                .map(|end| parameters.linear(&format!("encoder{number}.attend_{end}"), width, 1).weight)
        });
        let keys = keys.collect();
        let decoder = widths
            .windows(2)
            .rev()
            .zip(1..)
            .map(|(pair, number)| parameters.affine(&format!("decoder{number}"), pair[1], pair[0]))
            .collect();
        let noise = recipe.noise_generator.then(|| parameters.zeros("noise", recipe.latent + slices, recipe.latent));
        let critic = recipe.discriminator.then(|| Critic {
            hidden: parameters.affine(&format!("{CRITIC}.hidden"), inputs, recipe.discriminator_hidden),
            real: parameters.affine(&format!("{CRITIC}.real"), recipe.discriminator_hidden, 1),
            class: parameters.affine(&format!("{CRITIC}.slice"), recipe.discriminator_hidden, slices),
        });
        Self { encoder, keys, decoder, noise, critic }
    }

    pub fn encode(&self, tape: &Tape, input: &Value, graph: Option<&Rc<Edges>>) -> Value {
        let (keys, Some(graph)) = (&self.keys, graph) else { return perceptron(tape, input, &self.encoder) };
        let hidden = self.encoder.iter().zip(keys).fold(input.clone(), |rows, (&layer, &keys)| {
            attend(tape, &affine(tape, &rows, layer, Activation::None), keys, graph)
        });
        perceptron(tape, &hidden, &self.encoder[keys.len()..])
    }

    /// The decoder but for its last layer.
    pub fn decode_hidden(&self, tape: &Tape, embedding: &Value) -> Value {
        self.decoder[..self.decoder.len() - 1]
            .iter()
            .fold(embedding.clone(), |rows, &layer| affine(tape, &rows, layer, Activation::Elu))
    }

    pub fn last_decoder_layer(&self) -> Layer {
        self.decoder[self.decoder.len() - 1]
    }

    pub fn noise(&self, tape: &Tape, embedding: &Value, one_hot_slices: &Tensor) -> Option<Value> {
        self.noise.map(|layer| affine(tape, &append_columns(tape, embedding, one_hot_slices), layer, Activation::None))
    }
}

/// Layers with an ELU between each two.
fn perceptron(tape: &Tape, input: &Value, layers: &[Layer]) -> Value {
    layers.iter().enumerate().fold(input.clone(), |rows, (number, &layer)| {
        affine(tape, &rows, layer, if number + 1 < layers.len() { Activation::Elu } else { Activation::None })
    })
}
