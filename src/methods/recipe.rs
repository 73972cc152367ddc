//! How a model is shaped and trained. This is apart from `models/` so that the driver can check
//! settings without linking libtorch.

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub hidden: Vec<usize>,
    pub latent: usize,
    pub discriminator_hidden: usize,
    pub steps: [usize; 2],
    pub generator_rate: f64,
    pub discriminator_rate: f64,
    pub neighbours: usize,
    pub similarity: Similarity,
    pub hinge: Hinge,
    pub adversarial_weight: f64,
    pub class_weight: f64,
    pub reconstruction_weight: f64,
    pub triplet_weight: f64,
    pub discriminator: bool,
    pub noise_generator: bool,
    /// METHOD: in the authors' program the discriminator descends the generator's loss as well as
    /// its own, unlike in the paper. Every published result has this.
    pub discriminator_follows_generator: bool,
}

impl Default for Recipe {
    /// The published settings.
    fn default() -> Self {
        Self {
            hidden: vec![50],
            latent: 30,
            discriminator_hidden: 50,
            steps: [500, 500],
            generator_rate: 1e-3,
            discriminator_rate: 5e-4,
            neighbours: 50,
            similarity: Similarity::Cosine,
            hinge: Hinge { clamp: 10.0, offset: 1.0 },
            adversarial_weight: 1.0,
            class_weight: 10.0,
            reconstruction_weight: 10.0,
            triplet_weight: 20.0,
            discriminator: true,
            noise_generator: true,
            discriminator_follows_generator: true,
        }
    }
}

/// A triplet whose positive is farther than its negative by D costs `max(min(D, clamp) + offset, 0)`.
#[derive(Clone, Copy, Debug)]
pub struct Hinge {
    pub clamp: f32,
    pub offset: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Similarity {
    Cosine,
    Euclidean,
}
