//! The flags of `train` that shape the model and its training.

use clap::{ArgAction, Args, ValueEnum};
use serde::Serialize;

use crate::methods::recipe::{Hinge, Recipe, Similarity};
use crate::stages::harness::values::{Method, count, non_negative, positive, switch};

pub const NAME: &str = "train";
const MOST_STEPS: usize = 10_000_000;
const WIDEST: usize = 4096;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The model to train
    #[arg(long, ignore_case = true, default_value = "instinct")]
    method: Method,
    /// Where to train; `auto` takes a GPU if there is one
    #[arg(long, ignore_case = true, default_value = "auto")]
    pub device: Device,
    /// Seeds the starting weights and every draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Steps of stage 1, which learns to reconstruct
    #[arg(long, value_name = "N", default_value_t = Recipe::default().steps[0], value_parser = count::<0, MOST_STEPS>)]
    stage1_steps: usize,
    /// Steps of stage 2, which aligns the slices
    #[arg(long, value_name = "N", default_value_t = Recipe::default().steps[1], value_parser = count::<0, MOST_STEPS>)]
    stage2_steps: usize,
    /// Widths of the encoder's hidden layers; the decoder mirrors them
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_values_t = Recipe::default().hidden, value_parser = count::<1, WIDEST>)]
    hidden: Vec<usize>,
    /// Width of the embedding
    #[arg(long, value_name = "N", default_value_t = Recipe::default().latent, value_parser = count::<1, WIDEST>)]
    latent: usize,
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

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    Auto,
    Cpu,
    Cuda,
}

impl Settings {
    pub fn recipe(&self) -> Recipe {
        Recipe {
            hidden: self.hidden.clone(),
            latent: self.latent,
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
        }
    }
}
