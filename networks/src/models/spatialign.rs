//! spatiAlign (Zhang et al. 2024), as its authors' program computes it.
//!
//! An autoencoder with a graph branch, and a batch normalisation of its own for each slice. Five losses
//! train it: reconstruction, Deep Graph Infomax, two contrasts within a slice and one across slices.
//! An epoch is one step. It costs O(non-zeros x hidden + spots x genes x latent + spots^2 x latent) in
//! the spots that it visits: all, or a sample of fixed size.

mod batch;
mod network;
mod objective;
#[cfg(test)]
mod tests;

pub use batch::Draws;
pub use network::Decoder;

use std::sync::Arc;

use ndarray::Array2;
use tch::Tensor;

use super::engine::{Adam, Engine, Model, Parameters, Step, Tape, Value, to_array};
use super::operations::SparseRows;
use super::patches::Patches;
use batch::{Batch, Neighbours};
use network::{Network, Pass};
use sliceweave::core::{Csr, Graph};
use sliceweave::methods::recipe::SpatialignRecipe;
use sliceweave::numerics::random::{Random, stream};

/// Batch normalisation needs this many spots of a slice, however many slices share the sample.
const SMALLEST_SAMPLE: usize = 1000;
/// The wide first layer sees this many spots at a time when all are embedded.
const INFERENCE_ROWS: usize = 4096;

pub struct Spatialign {
    pub parameters: Parameters,
    /// Whether it has too many spots for the exact losses.
    pub is_large: bool,
    engine: Engine,
    recipe: SpatialignRecipe,
    network: Network,
    optimiser: Adam,
    slices: Vec<Slice>,
    /// What this epoch visits of each slice, and those spots' memory bank.
    batches: Vec<Batch>,
    pub banks: Vec<Tensor>,
    best: Option<Best>,
    random: Random,
}

struct Slice {
    input: Arc<Csr<f32>>,
    /// Each spot's nearest, itself included.
    nearest: Graph,
    /// Only for a slice that is sampled.
    patches: Option<Patches>,
}

/// The state after the epoch of least loss.
struct Best {
    epoch: usize,
    loss: f64,
    tensors: Vec<Tensor>,
}

impl Spatialign {
    /// Each slice comes with its normalised values and its graph.
    pub fn new(engine: Engine, recipe: SpatialignRecipe, slices: Vec<(Csr<f32>, Graph)>, seed: u64) -> Self {
        let mut parameters = Parameters::new(engine.device(), stream(seed, 0));
        let network = Network::new(&mut parameters, &recipe, slices[0].0.columns, slices.len());
        let spots: usize = slices.iter().map(|(input, _)| input.rows()).sum();
        let share =
            recipe.spots_per_step.filter(|&most| spots > most).map(|most| SMALLEST_SAMPLE.max(most / slices.len()));
        let slice = |(input, nearest): (Csr<f32>, Graph)| {
            let patches = share.filter(|&share| input.rows() > share).map(Patches::new);
            Slice { input: Arc::new(input), nearest: nearest.with_self_loops(), patches }
        };
        Self {
            parameters,
            is_large: share.is_some(),
            engine,
            recipe,
            network,
            optimiser: Adam::default(),
            slices: slices.into_iter().map(slice).collect(),
            batches: Vec::new(),
            banks: Vec::new(),
            best: None,
            random: stream(seed, 1),
        }
    }

    /// Draws the sampled slices' spots for an epoch. A new batch's bank starts as its present embedding.
    ///
    /// METHOD: so a sampled epoch is the exact method on patches of tissue. A bank kept from a spot's
    /// last visit would be many epochs old.
    pub fn draw_batches(&mut self) {
        let tape = Tape::without_gradients(self.engine, &self.parameters);
        for (number, slice) in self.slices.iter_mut().enumerate() {
            let batch = match &mut slice.patches {
                Some(patches) => {
                    let rows = patches.draw(&slice.nearest, &mut self.random);
                    Batch::new(self.engine, Arc::new(slice.input.select_rows(&rows)), &slice.nearest.among(&rows))
                }
                None if number < self.batches.len() => continue,
                None => Batch::new(self.engine, slice.input.clone(), &slice.nearest),
            };
            let pass = Pass::inference(&self.network, &tape, number);
            let bank = pass.embed(&pass.own_features(&batch.input), &batch.neighbours, None).0.tensor.shallow_clone();
            if number < self.batches.len() {
                (self.batches[number], self.banks[number]) = (batch, bank);
            } else {
                self.batches.push(batch);
                self.banks.push(bank);
            }
        }
    }

    pub fn update(&mut self, gradients: Vec<Option<Tensor>>, epoch: usize) {
        self.optimiser.step(&mut self.parameters, gradients, |_| self.recipe.rate_at(epoch));
    }

    /// Goes back to the best state, if the stopping rule kept one.
    pub fn settle(&mut self) {
        if let Some(best) = self.best.take() {
            self.parameters.tensors = best.tensors;
        }
        (self.batches, self.banks, self.optimiser) = Default::default();
    }

    /// A slice's embedding, and what turns that into its adjusted values.
    pub fn embed(&self, slice: usize) -> (Array2<f32>, Decoder) {
        let (tape, Slice { input, nearest, .. }) =
            (Tape::without_gradients(self.engine, &self.parameters), &self.slices[slice]);
        let (pass, rows) = (Pass::inference(&self.network, &tape, slice), (0..input.rows()).collect::<Vec<_>>());
        let blocks = rows.chunks(INFERENCE_ROWS).map(|rows| {
            pass.own_features(&SparseRows::new(self.engine, Arc::new(input.select_rows(rows)))).tensor.shallow_clone()
        });
        let features = Value::of(Tensor::cat(&blocks.collect::<Vec<_>>(), 0));
        (to_array(&pass.embed(&features, &Neighbours::new(nearest), None).0.tensor), pass.decoder())
    }

    fn has_ended(&self, epoch: usize) -> bool {
        let is_stale =
            self.best.as_ref().zip(self.recipe.patience).is_some_and(|(best, patience)| epoch > best.epoch + patience);
        is_stale || (epoch > 0 && self.recipe.rate_at(epoch) < self.recipe.least_rate_share * self.recipe.rate)
    }
}

impl Model for Spatialign {
    const LOSS_NAMES: &[&str] = &objective::LOSS_NAMES;

    fn planned_steps(&self) -> usize {
        (0..self.recipe.epochs).find(|&epoch| self.has_ended(epoch)).unwrap_or(self.recipe.epochs)
    }

    fn advance(&mut self, epoch: usize) -> Option<Step> {
        if self.has_ended(epoch) {
            return None;
        }
        self.draw_batches();
        let (mut losses, mut gradients) = (objective::Losses::default(), Vec::new());
        for slice in 0..self.slices.len() {
            let rivals = self.rivals(slice);
            let draws = Draws::new(self.engine, &self.batches[slice], self.recipe.latent, rivals, &mut self.random);
            let (_, own) = self.add_slice(slice, &draws, &mut gradients);
            losses.iter_mut().zip(own).for_each(|(total, loss)| *total += loss);
        }
        self.update(gradients, epoch);
        let loss = losses.iter().sum();
        if self.recipe.patience.is_some() && self.best.as_ref().is_none_or(|best| loss < best.loss) {
            self.best = Some(Best { epoch, loss, tensors: self.parameters.tensors.iter().map(Tensor::copy).collect() });
        }
        Some(Step { stage: 1, losses: losses.map(Some).to_vec() })
    }
}
