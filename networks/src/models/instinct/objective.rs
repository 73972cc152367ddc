//! INSTINCT's losses. One backward pass gives the generator and the discriminator their gradients.

use tch::Tensor;

use super::{Draws, Instinct};
use crate::models::engine::{Tape, Value};
use crate::models::operations::{
    Activation, Critic, Rows, SearchSpace, Stakes, add, affine, judge, mean_squared_error, neighbour_mean, triplet_loss,
};

pub const LOSS_NAMES: [&str; 6] =
    ["reconstruction", "triplet", "adversarial_g", "adversarial_d", "class_real", "class_fake"];

/// The unweighted losses in the order of [`LOSS_NAMES`], where they apply.
pub type Losses = [Option<f64>; LOSS_NAMES.len()];

impl Instinct {
    /// The gradients are in the order of the parameters.
    pub fn losses_and_gradients(&self, draws: Option<&Draws>) -> (Losses, Vec<Option<Tensor>>) {
        let (network, recipe, tape) = (&self.network, &self.recipe, &Tape::new(self.engine, &self.parameters));
        let (batch, mut losses, mut objective) = (&self.batch, Losses::default(), Vec::new());
        let embedding = network.encode(tape, &batch.input, batch.graph.as_ref());
        // Where they differ from the embedding: the spot with its own noise, and with its positives'.
        let mut noisy = None;
        if let Some(draws) = draws {
            let [positives, negatives] =
                batch.slices.pair(&SearchSpace::new(self.engine, &embedding.tensor, recipe.similarity), draws);
            let triplet = triplet_loss(tape, &embedding, [&positives, &negatives], recipe.hinge);
            losses[1] = Some(triplet.scalar());
            objective.push((recipe.triplet_weight, triplet));
            noisy = network.noise(tape, &embedding, &batch.slices.one_hot).map(|noise| {
                (add(tape, &embedding, &noise), add(tape, &embedding, &neighbour_mean(tape, &noise, &positives)))
            });
        }
        let hidden = network.decode_hidden(tape, noisy.as_ref().map_or(&embedding, |(own, _)| own));
        let rebuilt = affine(tape, &hidden, network.last_decoder_layer(), Activation::None);
        let reconstruction = mean_squared_error(tape, &rebuilt, &batch.input);
        losses[0] = Some(reconstruction.scalar());
        objective.push((recipe.reconstruction_weight, reconstruction));
        if let Some(critic) = network.critic {
            let fake = noisy.map_or(hidden, |(_, borrowed)| network.decode_hidden(tape, &borrowed));
            let fake = Rows { input: &fake, last: Some(network.last_decoder_layer()) };
            let imitated = draws.map_or(batch.slices.of_spot.clone(), |draws| batch.slices.targets_of_spots(draws));
            let (adversarial, terms) = self.contest(tape, critic, fake, &imitated);
            losses[2..].copy_from_slice(&adversarial.map(Some));
            objective.extend(terms.map(|term| (1.0, term)));
        }
        (losses, tape.gradients(&objective))
    }

    /// The last four losses, and the objective's terms for the real and the fake rows.
    fn contest(&self, tape: &Tape, critic: Critic, fake: Rows<'_>, imitated: &[u32]) -> ([f64; 4], [Value; 2]) {
        let (adversarial, class) = (self.recipe.adversarial_weight, self.recipe.class_weight);
        let on_real = Stakes { rows: [0.0; 3], critic: [1.0, 0.0, class] };
        let follows = f64::from(self.recipe.discriminator_follows_generator);
        let on_fake = Stakes { rows: [adversarial, 0.0, class], critic: [follows * adversarial, 1.0, follows * class] };
        let ([real_as_real, _, class_real], real_term) =
            judge(tape, Rows { input: &self.batch.input, last: None }, critic, &self.batch.slices.of_spot, on_real);
        let ([fake_as_real, fake_as_fake, class_fake], fake_term) = judge(tape, fake, critic, imitated, on_fake);
        ([fake_as_real, real_as_real + fake_as_fake, class_real, class_fake], [real_term, fake_term])
    }
}
