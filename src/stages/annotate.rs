//! `annotate`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::{Resources, Sizes, Stage};
use super::values;
use crate::formats::tables::{Kind, Outputs, per_spot};
use crate::methods::annotation::{USUAL_NEIGHBOURS, annotate};

/// Labels the unlabelled spots by a vote among their nearest labelled spots.
///
/// The confidence is the winning share of the vote, and lower if the voters are far away.
/// A labelled spot keeps its label, with a confidence of 1.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  annotate --input embedding.parquet --labels labels.parquet --output annotations.parquet"
)]
pub struct Annotate {
    /// The embedding, from train or tfidf-pca
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// The known labels, from import-labels
    #[arg(long, value_name = "labels.parquet")]
    labels: PathBuf,
    /// The table to write
    #[arg(long, value_name = "annotations.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// How many labelled spots vote
    #[arg(long, value_name = "N", default_value_t = USUAL_NEIGHBOURS, value_parser = values::count::<1, 1000>)]
    neighbours: usize,
    /// Beyond this many labelled spots, an even sample of them votes; 0 never samples [paper: 0]
    #[arg(long, value_name = "SPOTS", default_value_t = 50_000, value_parser = values::exact_limit)]
    most_voters: usize,
    /// Lower the confidence of a spot that is unlike every labelled one [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    discount_far: bool,
}

impl Stage for Annotate {
    const NAME: &str = "annotate";
    const PAPER: &[(&str, &str)] = &[("most-voters", "0"), ("discount-far", "false")];
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.input, &self.labels]
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 200 * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let labels = per_spot::read_labels(&self.labels, &spots)?;
        let votes = annotate(
            &embedding,
            &labels,
            self.settings.neighbours,
            self.settings.most_voters,
            self.settings.discount_far,
        );
        match labels.known().count() {
            0 => info!("no spot has a label, so none is predicted"),
            known => info!("{} spots labelled from {known} known ones", spots.len() - known),
        }
        let predictions: Vec<_> = votes
            .iter()
            .map(|vote| vote.map(|vote| (labels.names[vote.label as usize].as_str(), vote.confidence)))
            .collect();
        outputs.table(&self.output, Kind::Annotations, per_spot::annotation_columns(&spots, &predictions))
    }
}
