//! `evaluate`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::{Stage, paths, values};
use crate::core::Labels;
use crate::formats::tables::{Kind, Outputs, metrics, per_spot};
use crate::methods::metrics::{annotation_scores, clustering_scores};

/// Scores an embedding and its domains against labels, pooled and per slice.
///
/// A score that is undefined is null, with the reason beside it.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  evaluate --input embedding.parquet --domains domains.parquet --labels labels.parquet --output metrics.parquet"
)]
pub struct Evaluate {
    /// The embedding, from train or tfidf-pca
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// The domains, from find-domains
    #[arg(long, value_name = "domains.parquet")]
    domains: Option<PathBuf>,
    /// The labels, from import-labels
    #[arg(long, value_name = "labels.parquet")]
    labels: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "metrics.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// How many spots of the other slices vote on a held-out spot's label
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = values::count::<1, 1000>)]
    annotation_neighbours: usize,
}

impl Stage for Evaluate {
    const NAME: &str = "evaluate";
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.input], &[&self.domains, &self.labels])
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let labels = self
            .labels
            .as_deref()
            .map_or(Ok(Labels::unknown(spots.len())), |path| per_spot::read_labels(path, &spots))?;
        let domains = self.domains.as_deref().map(|path| per_spot::read_domains(path, &spots)).transpose()?;
        let mut scores = clustering_scores(&spots, &labels, domains.as_deref());
        scores.extend(annotation_scores(&spots, &embedding, &labels, self.settings.annotation_neighbours));
        let pooled = scores
            .iter()
            .filter(|score| score.sample.is_none())
            .filter_map(|score| Some(format!("{} {:.3}", score.metric, score.value?)));
        info!("pooled: {}", pooled.collect::<Vec<_>>().join(", "));
        let named: Vec<_> = scores.into_iter().map(|score| ("embedding", score)).collect();
        outputs.table(&self.output, Kind::Metrics, metrics::columns(&named))
    }
}
