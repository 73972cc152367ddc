//! How a model is shaped and trained. This is apart from `models/` so that the driver can check
//! settings without linking libtorch.

use serde::Serialize;

/// With more spots than this, a step of either network visits a sample of about this many.
pub const USUAL_SPOTS_PER_STEP: usize = 16_000;

#[derive(Clone, Debug)]
pub struct InstinctRecipe {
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
    pub spots_per_step: Option<usize>,
}

impl Default for InstinctRecipe {
    /// The published settings, but for the sampling.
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
            spots_per_step: Some(USUAL_SPOTS_PER_STEP),
        }
    }
}

/// A triplet whose positive is farther than its negative by D costs `max(min(D, clamp) + offset, 0)`.
#[derive(Clone, Copy, Debug)]
pub struct Hinge {
    pub clamp: f32,
    pub offset: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Similarity {
    Cosine,
    Euclidean,
}

#[derive(Clone, Debug)]
pub struct SpatialignRecipe {
    pub hidden: usize,
    pub latent: usize,
    pub dropout: f64,
    /// Of the contrasts within a slice, of the clusters' use, and of the contrast across slices.
    pub temperatures: [f64; 3],
    pub epochs: usize,
    pub rate: f64,
    /// Training ends when the rate has shrunk to this share of the first.
    pub least_rate_share: f64,
    /// Or after this many epochs without a new least loss.
    pub patience: Option<usize>,
    pub spots_per_step: Option<usize>,
}

impl Default for SpatialignRecipe {
    fn default() -> Self {
        Self {
            hidden: 1024,
            latent: 100,
            dropout: 0.2,
            temperatures: [0.05, 1.0, 0.1],
            epochs: 500,
            rate: 1e-3,
            // METHOD: by then the weights have gone 97% of the way that the schedule lets them.
            least_rate_share: 0.03,
            patience: None,
            spots_per_step: Some(USUAL_SPOTS_PER_STEP),
        }
    }
}

impl SpatialignRecipe {
    pub fn rate_at(&self, epoch: usize) -> f64 {
        self.rate * 0.95f64.powi(epoch as i32)
    }
}
