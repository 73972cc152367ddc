//! INSTINCT's losses. One backward pass gives the generator and the discriminator their gradients.

use std::rc::Rc;

use tch::Tensor;

use super::network::Critic;
use super::{Draws, Instinct};
use crate::models::engine::{Tape, Value};
use crate::models::operations::{
    SearchSpace, add, cross_entropy, mean_softplus, mean_squared_error, neighbour_mean, triplet_loss,
};

pub const LOSS_NAMES: [&str; 6] =
    ["reconstruction", "triplet", "adversarial_g", "adversarial_d", "class_real", "class_fake"];

/// The unweighted losses in the order of [`LOSS_NAMES`], where they apply.
pub type Losses = [Option<f64>; LOSS_NAMES.len()];

/// A loss's name, weight and value. Terms of one name add up.
type Term = (&'static str, f64, Value);

impl Instinct {
    /// The gradients are in the order of the parameters.
    pub fn losses_and_gradients(&self, draws: Option<&Draws>) -> (Losses, Vec<Option<Tensor>>) {
        let tape = Tape::new(self.engine, &self.parameters);
        let terms = self.terms(&tape, draws);
        let gradients = tape.gradients(&terms.iter().map(|(_, weight, loss)| (*weight, loss)).collect::<Vec<_>>());
        let total =
            |name: &str| terms.iter().filter(|term| term.0 == name).map(|term| term.2.scalar()).reduce(|a, b| a + b);
        (LOSS_NAMES.map(total), gradients)
    }

    fn terms(&self, tape: &Tape, draws: Option<&Draws>) -> Vec<Term> {
        let (network, recipe) = (&self.network, &self.recipe);
        let embedding = network.encode(tape, &self.input);
        let mut terms = Vec::new();
        // Where they differ from the embedding: the spot with its own noise, and with its positives'.
        let mut noisy = None;
        if let Some(draws) = draws {
            let [positives, negatives] =
                self.slices.pair(&SearchSpace::new(self.engine, &embedding.tensor, recipe.similarity), draws);
            terms.push((
                "triplet",
                recipe.triplet_weight,
                triplet_loss(tape, &embedding, [&positives, &negatives], recipe.hinge),
            ));
            noisy = network.noise(tape, &embedding, &self.slices.one_hot).map(|noise| {
                (add(tape, &embedding, &noise), add(tape, &embedding, &neighbour_mean(tape, &noise, &positives)))
            });
        }
        let rebuilt = network.decode(tape, noisy.as_ref().map_or(&embedding, |(own, _)| own));
        terms.push(("reconstruction", recipe.reconstruction_weight, mean_squared_error(tape, &rebuilt, &self.input)));
        if let Some(critic) = network.critic {
            let fake = noisy.map_or(rebuilt, |(_, borrowed)| network.decode(tape, &borrowed));
            let imitated = draws.map_or(self.slices.of_spot.clone(), |draws| self.slices.targets_of_spots(draws));
            terms.extend(self.adversarial_terms(tape, critic, &fake, &imitated));
        }
        terms
    }

    fn adversarial_terms(&self, tape: &Tape, critic: Critic, fake: &Value, imitated: &Rc<[u32]>) -> [Term; 5] {
        const REAL: f64 = -1.0;
        const FAKE: f64 = 1.0;
        let (adversarial, class) = (self.recipe.adversarial_weight, self.recipe.class_weight);
        let taken_for =
            |critic: Critic, hidden: &Value, truth| mean_softplus(tape, &critic.realness(tape, hidden), truth);
        let assigned_to =
            |critic: Critic, hidden: &Value, slices| cross_entropy(tape, &critic.slice_logits(tape, hidden), slices);

        let fooled = if self.recipe.discriminator_follows_generator { critic } else { critic.frozen() };
        // The discriminator's own loss sees the fakes detached, so that it does not move the generator.
        let (of_real, of_detached, of_fake) =
            (critic.hidden(tape, &self.input), critic.hidden(tape, &fake.detached()), fooled.hidden(tape, fake));
        [
            ("adversarial_d", 1.0, taken_for(critic, &of_real, REAL)),
            ("adversarial_d", 1.0, taken_for(critic, &of_detached, FAKE)),
            ("class_real", class, assigned_to(critic, &of_real, &self.slices.of_spot)),
            ("adversarial_g", adversarial, taken_for(fooled, &of_fake, REAL)),
            ("class_fake", class, assigned_to(fooled, &of_fake, imitated)),
        ]
    }
}
