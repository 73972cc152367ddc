//! The flags of `train` that only spatiAlign has.

use clap::{ArgAction, Args};
use serde::Serialize;

use crate::methods::recipe::SpatialignRecipe as Recipe;
use crate::stages::values::{count, positive, share, switch};

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings of spatiAlign")]
#[serde(rename_all = "kebab-case")]
pub struct SpatialignSettings {
    /// The most epochs to run
    #[arg(long, value_name = "N", default_value_t = Recipe::default().epochs, value_parser = count::<0, 1_000_000>)]
    epochs: usize,
    /// Adam's first rate, which shrinks by 5% an epoch
    #[arg(long, default_value_t = Recipe::default().rate, value_parser = positive)]
    rate: f64,
    /// Stop when the rate has shrunk to this share of the first [paper: 0]
    #[arg(long, value_name = "SHARE", default_value_t = Recipe::default().least_rate_share, value_parser = share)]
    stop_at_rate_share: f64,
    /// Stop after this many epochs without a new least loss, and keep the best state; 0 is off [paper: 15]
    #[arg(long, value_name = "EPOCHS", default_value_t = 0)]
    patience: usize,
    /// The temperature of the two contrasts within a slice (the paper's tau 1)
    #[arg(long, value_name = "T", default_value_t = Recipe::default().temperatures[0], value_parser = positive)]
    instance_temperature: f64,
    /// The temperature of the clusters' use (tau 2)
    #[arg(long, value_name = "T", default_value_t = Recipe::default().temperatures[1], value_parser = positive)]
    cluster_temperature: f64,
    /// The temperature of the contrast across slices (tau 3)
    #[arg(long, value_name = "T", default_value_t = Recipe::default().temperatures[2], value_parser = positive)]
    cross_temperature: f64,
    /// The share of entries that dropout zeroes
    #[arg(long, value_name = "SHARE", default_value_t = Recipe::default().dropout, value_parser = dropout_rate)]
    dropout: f64,
    /// Keep the features that this many spots have in every slice
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = count::<1, 1_000_000>)]
    pub min_spots: usize,
    /// For peaks: how many of the most variable to keep; 0 is all [paper: 0]
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub variable_peaks: usize,
    /// Divide each feature by its deviation in its slice, and cap it at 10
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = switch)]
    pub standardise: bool,
}

fn dropout_rate(text: &str) -> Result<f64, String> {
    share(text).and_then(|rate| if rate < 1.0 { Ok(rate) } else { Err("give a number below 1".to_owned()) })
}

impl SpatialignSettings {
    pub(super) fn recipe(&self) -> Recipe {
        Recipe {
            epochs: self.epochs,
            rate: self.rate,
            least_rate_share: self.stop_at_rate_share,
            patience: Some(self.patience).filter(|&epochs| epochs > 0),
            temperatures: [self.instance_temperature, self.cluster_temperature, self.cross_temperature],
            dropout: self.dropout,
            ..Recipe::default()
        }
    }
}
