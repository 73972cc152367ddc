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

use ndarray::Array2;
use tch::Tensor;

use super::engine::{Adam, Engine, Model, Parameters, Step, Tape, Value, to_array};
use super::operations::Edges;
use network::Network;
use pairing::Slices;
use sliceweave::core::{Graph, Spots};
use sliceweave::methods::recipe::Recipe;
use sliceweave::numerics::random::{Random, stream};

pub struct Instinct {
    pub parameters: Parameters,
    engine: Engine,
    recipe: Recipe,
    network: Network,
    optimiser: Adam,
    input: Value,
    slices: Slices,
    random: Random,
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
        let (input, slices) = (Value::of(engine.tensor(input)), Slices::new(engine, spots));
        Self { parameters, engine, recipe, network, optimiser: Adam::default(), input, slices, random: stream(seed, 1) }
    }

    /// One update: of stage 2 with draws, of stage 1 without.
    pub fn step(&mut self, draws: Option<&Draws>) -> Losses {
        let (losses, gradients) = self.losses_and_gradients(draws);
        let Recipe { generator_rate, discriminator_rate, .. } = self.recipe;
        let rate = |name: &str| if name.starts_with(network::CRITIC) { discriminator_rate } else { generator_rate };
        self.optimiser.step(&mut self.parameters, gradients, rate);
        losses
    }

    /// Each spot's embedding and its batch noise.
    pub fn embed(&self) -> [Array2<f32>; 2] {
        let tape = Tape::without_gradients(self.engine, &self.parameters);
        let embedding = self.network.encode(&tape, &self.input);
        let noise: Tensor = match self.network.noise(&tape, &embedding, &self.slices.one_hot) {
            Some(noise) => noise.tensor.shallow_clone(),
            None => embedding.tensor.zeros_like(),
        };
        [to_array(&embedding.tensor), to_array(&noise)]
    }
}

impl Model for Instinct {
    const LOSS_NAMES: &[&str] = &LOSS_NAMES;

    /// METHOD: one slice has no other to be translated into, so it gets stage 1 only.
    fn planned_steps(&self) -> usize {
        self.recipe.steps[0] + if self.slices.count() > 1 { self.recipe.steps[1] } else { 0 }
    }

    fn advance(&mut self, number: usize) -> Option<Step> {
        let draws =
            (number >= self.recipe.steps[0]).then(|| self.slices.draw(self.recipe.neighbours, &mut self.random));
        Some(Step { stage: 1 + usize::from(draws.is_some()), losses: self.step(draws.as_ref()).to_vec() })
    }
}
