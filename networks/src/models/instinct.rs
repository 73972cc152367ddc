//! INSTINCT (Liu et al. 2025), as its authors' program computes it.
//!
//! Stage 1 trains an autoencoder against a discriminator. Stage 2 adds a generator of each spot's
//! batch noise, translates every slice into another by borrowing that slice's noise, and pulls
//! similar spots of the two together. A step costs O(edges) but for the cross-slice search, which is
//! exact among the spots that the step visits: all, or a sample of fixed size.

mod batch;
mod network;
mod objective;
mod pairing;
#[cfg(test)]
mod tests;

pub use objective::{LOSS_NAMES, Losses};
pub use pairing::Draws;

use ndarray::Array2;
use tch::Tensor;

use super::engine::{Adam, Engine, Model, Parameters, Step, Tape, to_array};
use batch::{Batch, Sampler};
use network::Network;
use sliceweave::core::{Graph, Spots};
use sliceweave::methods::recipe::InstinctRecipe;
use sliceweave::numerics::random::{Random, stream};

pub struct Instinct {
    pub parameters: Parameters,
    engine: Engine,
    recipe: InstinctRecipe,
    network: Network,
    optimiser: Adam,
    batch: Batch,
    /// Only for a study that is sampled.
    sampler: Option<Sampler>,
    random: Random,
}

impl Instinct {
    /// Without a graph, the encoder ignores space.
    pub fn new(
        engine: Engine,
        recipe: InstinctRecipe,
        spots: &Spots,
        input: Array2<f32>,
        graph: Option<Graph>,
        seed: u64,
    ) -> Self {
        let mut parameters = Parameters::new(engine.device(), stream(seed, 0));
        let network = Network::new(&mut parameters, &recipe, input.ncols(), spots.samples.len(), graph.is_some());
        let most = recipe.spots_per_step.filter(|&most| spots.len() > most);
        let mut random = stream(seed, 1);
        let (batch, sampler) = match most {
            Some(most) => {
                let mut sampler = Sampler::new(spots, input, graph, most);
                (sampler.draw(engine, &mut random), Some(sampler))
            }
            None => (Batch::new(engine, &input, graph.as_ref(), spots.slice.clone(), spots.samples.len()), None),
        };
        Self { parameters, engine, recipe, network, optimiser: Adam::default(), batch, sampler, random }
    }

    pub fn is_sampled(&self) -> bool {
        self.sampler.is_some()
    }

    /// One update: of stage 2 with draws, of stage 1 without.
    pub fn step(&mut self, draws: Option<&Draws>) -> Losses {
        let (losses, gradients) = self.losses_and_gradients(draws);
        let InstinctRecipe { generator_rate, discriminator_rate, .. } = self.recipe;
        let rate = |name: &str| if name.starts_with(network::CRITIC) { discriminator_rate } else { generator_rate };
        self.optimiser.step(&mut self.parameters, gradients, rate);
        losses
    }

    /// Each spot's embedding and its batch noise.
    pub fn embed(&self) -> [Array2<f32>; 2] {
        let tape = Tape::without_gradients(self.engine, &self.parameters);
        let whole = self.sampler.as_ref().map(|sampler| sampler.whole(self.engine));
        let batch = whole.as_ref().unwrap_or(&self.batch);
        let embedding = self.network.encode(&tape, &batch.input, batch.graph.as_ref());
        let noise: Tensor = match self.network.noise(&tape, &embedding, &batch.slices.one_hot) {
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
        self.recipe.steps[0] + if self.batch.slices.count() > 1 { self.recipe.steps[1] } else { 0 }
    }

    fn advance(&mut self, number: usize) -> Option<Step> {
        if let Some(sampler) = &mut self.sampler {
            self.batch = sampler.draw(self.engine, &mut self.random);
        }
        let draws =
            (number >= self.recipe.steps[0]).then(|| self.batch.slices.draw(self.recipe.neighbours, &mut self.random));
        Some(Step { stage: 1 + usize::from(draws.is_some()), losses: self.step(draws.as_ref()).to_vec() })
    }
}
