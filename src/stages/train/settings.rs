//! The flags of `train` that shape the model and its training.

mod instinct;
mod spatialign;

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, ValueEnum};
use serde::Serialize;

use crate::methods::recipe::{InstinctRecipe, SpatialignRecipe, USUAL_SPOTS_PER_STEP};
use crate::stages::harness::WrongCall;
use crate::stages::values::{Method, count, exact_limit, reach, switch};
use instinct::InstinctSettings;
use spatialign::SpatialignSettings;

const WIDEST: usize = 4096;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The model to train [paper: instinct]
    #[arg(long, ignore_case = true, default_value = Method::DEFAULT)]
    pub method: Method,
    /// Where to train INSTINCT or spatiAlign; `auto` takes a GPU if there is one
    #[arg(long, ignore_case = true, default_value = "auto")]
    pub device: Device,
    /// Seeds the starting weights and every draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// false ignores the spots' positions, to find cell types that are intermixed
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    pub spatial: bool,
    /// Allow for the conditions of --design; false takes their differences for batch effects [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = switch)]
    pub use_conditions: bool,
    /// weave: how many steps from a spot its smoothing reaches on average; 0 ignores space [default: measured]
    #[arg(long, value_name = "STEPS", value_parser = reach)]
    pub reach: Option<f64>,
    /// Widths of the hidden layers [default: 50 for INSTINCT, 1024 for spatiAlign, which has one]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = count::<1, WIDEST>)]
    hidden: Vec<usize>,
    /// Width of the embedding [default: 30 for INSTINCT, 100 for spatiAlign]
    #[arg(long, value_name = "N", value_parser = count::<1, WIDEST>)]
    latent: Option<usize>,
    /// With more spots than this, a step trains on patches of about this many, or 1,000 a slice for spatiAlign; 0 is never [paper: 0]
    #[arg(long, value_name = "N", default_value_t = USUAL_SPOTS_PER_STEP, value_parser = exact_limit)]
    spots_per_step: usize,
    #[command(flatten)]
    #[serde(flatten)]
    of_instinct: InstinctSettings,
    #[command(flatten)]
    #[serde(flatten)]
    pub of_spatialign: SpatialignSettings,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    Auto,
    Cpu,
    Cuda,
}

impl Settings {
    pub fn spots_per_step(&self) -> Option<usize> {
        Some(self.spots_per_step).filter(|&spots| spots > 0)
    }

    pub fn instinct(&self) -> InstinctRecipe {
        let recipe = self.of_instinct.recipe();
        let hidden = if self.hidden.is_empty() { recipe.hidden } else { self.hidden.clone() };
        InstinctRecipe {
            hidden,
            latent: self.latent.unwrap_or(recipe.latent),
            spots_per_step: self.spots_per_step(),
            ..recipe
        }
    }

    pub fn spatialign(&self) -> Result<SpatialignRecipe> {
        ensure!(
            self.spatial,
            WrongCall("spatiAlign needs its graph; --spatial false is for weave and INSTINCT".to_owned())
        );
        let recipe = self.of_spatialign.recipe();
        let hidden = match self.hidden[..] {
            [] => recipe.hidden,
            [width] => width,
            _ => bail!(WrongCall("spatiAlign has one hidden layer; give --hidden one width".to_owned())),
        };
        Ok(SpatialignRecipe {
            hidden,
            latent: self.latent.unwrap_or(recipe.latent),
            spots_per_step: self.spots_per_step(),
            ..recipe
        })
    }
}
