//! The flags of `train` that only INSTINCT has.

use clap::{ArgAction, Args};
use serde::Serialize;

use super::WIDEST;
use crate::methods::recipe::{Hinge, InstinctRecipe as Recipe, Similarity};
use crate::stages::values::{count, non_negative, positive, switch};

const MOST_STEPS: usize = 10_000_000;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings of INSTINCT")]
#[serde(rename_all = "kebab-case")]
pub struct InstinctSettings {
    /// Steps of stage 1, which learns to reconstruct
    #[arg(long, value_name = "N", default_value_t = Recipe::default().steps[0], value_parser = count::<0, MOST_STEPS>)]
    stage1_steps: usize,
    /// Steps of stage 2, which aligns the slices
    #[arg(long, value_name = "N", default_value_t = Recipe::default().steps[1], value_parser = count::<0, MOST_STEPS>)]
    stage2_steps: usize,
    /// Width of the discriminator's hidden layer
    #[arg(long, value_name = "N", default_value_t = Recipe::default().discriminator_hidden, value_parser = count::<1, WIDEST>)]
    discriminator_hidden: usize,
    /// Adam's rate for the encoder, the decoder and the noise generator
    #[arg(long, value_name = "RATE", default_value_t = Recipe::default().generator_rate, value_parser = positive)]
    generator_rate: f64,
    /// Adam's rate for the discriminator
    #[arg(long, value_name = "RATE", default_value_t = Recipe::default().discriminator_rate, value_parser = positive)]
    discriminator_rate: f64,
    /// Positives and negatives per spot (the paper's k)
    #[arg(long, value_name = "N", default_value_t = Recipe::default().neighbours, value_parser = count::<1, 1000>)]
    neighbours: usize,
    /// How positives are found in the other slice
    #[arg(long, ignore_case = true, default_value = "cosine")]
    similarity: Similarity,
    /// A triplet that is wrong by more than this stops pulling (the paper's m)
    #[arg(long, value_name = "M", default_value_t = Recipe::default().hinge.clamp.into(), value_parser = non_negative)]
    margin: f64,
    /// A triplet that is right by more than this stops pulling (the paper's alpha)
    #[arg(long, default_value_t = Recipe::default().hinge.offset.into(), value_parser = non_negative)]
    alpha: f64,
    /// Weight of the generator's adversarial loss
    #[arg(long, value_name = "W", default_value_t = Recipe::default().adversarial_weight, value_parser = non_negative)]
    adversarial_weight: f64,
    /// Weight of the losses for telling slices apart
    #[arg(long, value_name = "W", default_value_t = Recipe::default().class_weight, value_parser = non_negative)]
    class_weight: f64,
    /// Weight of the reconstruction loss
    #[arg(long, value_name = "W", default_value_t = Recipe::default().reconstruction_weight, value_parser = non_negative)]
    reconstruction_weight: f64,
    /// Weight of the triplet loss
    #[arg(long, value_name = "W", default_value_t = Recipe::default().triplet_weight, value_parser = non_negative)]
    triplet_weight: f64,
    /// Train against a discriminator; false is the paper's ablation
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    discriminator: bool,
    /// Model each spot's batch noise; false is the paper's ablation
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    noise_generator: bool,
    /// Apply --margin; false is the paper's ablation
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    clamp: bool,
    /// The discriminator also descends the generator's loss, as in the authors' program; false is the paper's text
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    discriminator_follows_generator: bool,
}

impl InstinctSettings {
    pub(super) fn recipe(&self) -> Recipe {
        Recipe {
            discriminator_hidden: self.discriminator_hidden,
            steps: [self.stage1_steps, self.stage2_steps],
            generator_rate: self.generator_rate,
            discriminator_rate: self.discriminator_rate,
            neighbours: self.neighbours,
            similarity: self.similarity,
            hinge: Hinge {
                clamp: if self.clamp { self.margin as f32 } else { f32::INFINITY },
                offset: self.alpha as f32,
            },
            adversarial_weight: self.adversarial_weight,
            class_weight: self.class_weight,
            reconstruction_weight: self.reconstruction_weight,
            triplet_weight: self.triplet_weight,
            discriminator: self.discriminator,
            noise_generator: self.noise_generator,
            discriminator_follows_generator: self.discriminator_follows_generator,
            ..Recipe::default()
        }
    }
}
