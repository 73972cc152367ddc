//! INSTINCT (Liu et al. 2025), as its authors' program computes it.
//!
//! Stage 1 trains an autoencoder against a discriminator. Stage 2 adds a generator of each spot's
//! batch noise, translates every slice into another by borrowing that slice's noise, and pulls
//! similar spots of the two together. A step costs O(edges) but for the exact cross-slice search.

mod network;
mod objective;
mod pairing;

pub use objective::{LOSS_NAMES, Losses};
pub use pairing::Draws;

use anyhow::{Result, ensure};
use ndarray::Array2;
use tch::Tensor;

use super::engine::{Adam, Engine, Parameters, Tape, Value, to_array};
use super::operations::Edges;
use network::Network;
use pairing::Slices;
use sliceweave::core::{Graph, Spots};
use sliceweave::methods::recipe::Recipe;
use sliceweave::numerics::random::stream;

/// One finished step, for progress and for the table of losses.
pub struct Step {
    pub stage: usize,
    /// From 1, over both stages.
    pub number: usize,
    pub of: usize,
    pub losses: Losses,
}

pub struct Instinct {
    pub parameters: Parameters,
    engine: Engine,
    recipe: Recipe,
    network: Network,
    optimisers: Vec<Adam>,
    input: Value,
    slices: Slices,
    seed: u64,
}

impl Instinct {
    /// Without a graph, the encoder ignores space.
    pub fn new(
        engine: Engine,
        recipe: Recipe,
        spots: &Spots,
        input: &Array2<f32>,
        graph: Option<&Graph>,
        seed: u64,
    ) -> Self {
        let mut parameters = Parameters::new(engine.device(), stream(seed, 0));
        let edges = graph.map(|graph| Edges::new(graph.with_self_loops()));
        let network = Network::new(&mut parameters, &recipe, input.ncols(), spots.samples.len(), edges);
        let rate = |name: &str| {
            if name.starts_with(network::CRITIC) { recipe.discriminator_rate } else { recipe.generator_rate }
        };
        let optimisers = parameters
            .tensors
            .iter()
            .zip(&parameters.names)
            .map(|(tensor, name)| Adam::new(tensor, rate(name)))
            .collect();
        let (input, slices) = (Value::of(engine.tensor(input)), Slices::new(engine, spots));
        Self { parameters, engine, recipe, network, optimisers, input, slices, seed }
    }

    /// Runs both stages. METHOD: one slice has no other to be translated into, so it gets stage 1 only.
    pub fn train(&mut self, mut report: impl FnMut(Step)) -> Result<()> {
        let [first, second] = self.recipe.steps;
        let steps = first + if self.slices.count() > 1 { second } else { 0 };
        let random = &mut stream(self.seed, 1);
        for number in 1..=steps {
            let draws = (number > first).then(|| self.slices.draw(self.recipe.neighbours, random));
            let losses = self.step(draws.as_ref());
            ensure!(
                losses.iter().flatten().all(|loss| loss.is_finite()),
                "a loss is not finite at step {number}; lower the learning rates, or check the scale of the input"
            );
            report(Step { stage: 1 + usize::from(draws.is_some()), number, of: steps, losses });
        }
        Ok(())
    }

    /// One update: of stage 2 with draws, of stage 1 without.
    pub fn step(&mut self, draws: Option<&Draws>) -> Losses {
        let (losses, gradients) = self.losses_and_gradients(draws);
        for ((parameter, optimiser), gradient) in
            self.parameters.tensors.iter_mut().zip(&mut self.optimisers).zip(gradients)
        {
            if let Some(gradient) = gradient {
                optimiser.step(parameter, &gradient);
            }
        }
        losses
    }

    /// Each spot's embedding and its batch noise.
    pub fn embed(&self) -> [Array2<f32>; 2] {
        let tape = Tape::new(self.engine, &self.parameters);
        let embedding = self.network.encode(&tape, &self.input);
        let noise: Tensor = match self.network.noise(&tape, &embedding, &self.slices.one_hot) {
            Some(noise) => noise.tensor.shallow_clone(),
            None => embedding.tensor.zeros_like(),
        };
        [to_array(&embedding.tensor), to_array(&noise)]
    }
}
