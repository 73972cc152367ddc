//! spatiAlign's losses for one slice. All have weight 1.

use rand::seq::SliceRandom;
use tch::{Kind, Tensor};

use super::network::Pass;
use super::{Draws, Spatialign};
use crate::models::engine::{Layer, Tape, Value, shape};
use crate::models::operations::{Activation, Contrast, Edges, affine, contrast, edge_products, neighbour_mean};

pub const LOSS_NAMES: [&str; 6] = ["reconstruction", "instance", "cross", "cluster", "infomax", "edge_and_kl"];
pub type Losses = [f64; LOSS_NAMES.len()];

/// The weight of this epoch's embedding in the memory bank.
const BANK_UPDATE: f64 = 0.5;
/// With more other slices than this, a sampled run contrasts a slice with a few of them each epoch.
const MOST_RIVALS: usize = 8;

impl Spatialign {
    pub(super) fn rivals(&mut self, slice: usize) -> Vec<usize> {
        let mut others: Vec<usize> = (0..self.slices.len()).filter(|&other| other != slice).collect();
        if self.is_large && others.len() > MOST_RIVALS {
            others.shuffle(&mut self.random);
            others.truncate(MOST_RIVALS);
        }
        others
    }

    /// Adds one slice's gradients to `gradients`, and updates its bank. Returns its embedding and its losses.
    pub fn add_slice(&mut self, slice: usize, draws: &Draws, gradients: &mut Vec<Option<Tensor>>) -> (Tensor, Losses) {
        let (tape, batch) = (&Tape::new(self.engine, &self.parameters), &self.batches[slice]);
        let pass = Pass::training(&self.network, tape, slice, draws.dropout_seed);
        let hidden = pass.hidden(&batch.input);
        let [(embedding, [mean, log_deviation]), (corrupted, _)] =
            [(None, 0), (Some(&draws.shuffle), 1)].map(|(order, noise)| {
                pass.embed(&pass.features(&hidden, order), &batch.neighbours, Some(&draws.noise[noise]))
            });
        drop(hidden);
        // METHOD: as in the authors' program, before the losses, so that half of a spot's positive is itself.
        self.banks[slice] = self.banks[slice].lerp(&embedding.tensor.detach(), BANK_UPDATE);

        let ([own, of_clusters, across], bank) = (self.recipe.temperatures, &self.banks[slice]);
        let directions = tape.expression([&embedding], |[rows]| unit(rows, 1));
        let rival_weight = (self.slices.len() - 1) as f64 / draws.rivals.len() as f64;
        let cross =
            |&rival: &usize| contrast(tape, &directions, &unit(&self.banks[rival], 1), across, Contrast::Entropy);
        let terms = [
            vec![pass.reconstruction(&embedding, &batch.input)],
            vec![contrast(tape, &directions, &unit(bank, 1), own, Contrast::OwnKey)],
            draws.rivals.iter().map(cross).collect(),
            vec![tape.expression([&embedding], |[rows]| cluster_loss(rows, bank, own, of_clusters))],
            vec![infomax(
                tape,
                [&embedding, &corrupted],
                &neighbour_mean(tape, &embedding, &batch.reverse),
                self.network.discriminator,
            )],
            vec![
                link_loss(tape, &embedding, &batch.neighbours.edges, -1.0),
                link_loss(tape, &embedding, &Edges::new(draws.non_edges.clone()), 1.0),
                tape.expression([&mean, &log_deviation], divergence),
            ],
        ];
        let (mut losses, mut objective) = (Losses::default(), Vec::new());
        for ((name, loss), terms) in LOSS_NAMES.into_iter().zip(&mut losses).zip(terms) {
            let weight = if name == "cross" { rival_weight } else { 1.0 };
            *loss = terms.iter().fold(0.0, |sum, term| sum + weight * term.scalar());
            objective.extend(terms.into_iter().map(|term| (weight, term)));
        }
        gradients.resize_with(self.parameters.tensors.len(), || None);
        tape.add_gradients(&objective, gradients);
        (embedding.tensor.detach(), losses)
    }
}

/// Scaled to unit length along an axis. A zero vector stays zero.
fn unit(matrix: &Tensor, axis: i64) -> Tensor {
    matrix * ((matrix * matrix).sum_dim_intlist(axis, true, Kind::Float) + 1e-24).rsqrt()
}

/// Each column should match the bank's same column, and all columns should be used alike.
fn cluster_loss(rows: &Tensor, bank: &Tensor, temperature: f64, use_temperature: f64) -> Tensor {
    let logits = unit(rows, 0).tr().matmul(&unit(bank, 0)) / temperature;
    let shares = (rows / use_temperature).softmax(1, Kind::Float).mean_dim(0, false, Kind::Float);
    (&shares * (&shares + 1e-8).log()).sum(Kind::Float)
        - logits.log_softmax(1, Kind::Float).diagonal(0, 0, 1).mean(Kind::Float)
}

/// A bilinear score should tell each spot from a corrupted one, given its neighbours' summary.
fn infomax(tape: &Tape, [true_rows, corrupted]: [&Value; 2], summary: &Value, discriminator: Layer) -> Value {
    let summary = tape.expression([summary], |[rows]| unit(rows, 1));
    let keys = affine(tape, &summary, Layer { bias: None, ..discriminator }, Activation::None);
    let bias = tape.layer(discriminator).1.expect("the discriminator has a bias");
    tape.expression([true_rows, corrupted, &keys, &bias], |[true_rows, corrupted, keys, bias]| {
        let score = |rows: &Tensor| (rows * keys).sum_dim_intlist(1, false, Kind::Float) + bias;
        ((-score(true_rows)).softplus() + score(corrupted).softplus()).mean(Kind::Float)
    })
}

/// The mean of `softplus(sign x product)` over some pairs; 0 if there are none.
fn link_loss(tape: &Tape, embedding: &Value, pairs: &std::rc::Rc<Edges>, sign: f64) -> Value {
    tape.expression([&edge_products(tape, embedding, pairs)], |[products]| {
        (products * sign).softplus().sum(Kind::Float) / products.numel().max(1) as f64
    })
}

/// From a standard normal. METHOD: the authors' program divides by the number of spots twice.
fn divergence([mean, log_deviation]: [&Tensor; 2]) -> Tensor {
    let (log_variance, spots) = (log_deviation * 2.0, shape(mean)[0] as f64);
    (mean * mean + log_variance.exp() - log_variance - 1.0).sum(Kind::Float) / (2.0 * spots * spots)
}
