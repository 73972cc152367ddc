//! `export-model`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::{Resources, Sizes, Stage, paths};
use super::values;
use crate::core::Modality;
use crate::core::model::{Projection, Reference, Weave};
use crate::formats::tables::model::Part;
use crate::formats::tables::{Kind, Outputs, Table, per_spot};

/// Gathers a run of the default method into one file, with which apply-model places new slices.
///
/// The model holds the features, weights, loadings, domains and labels, and no counts or barcodes.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  export-model --projection projection.safetensors --weights weights.safetensors \\\n    --input embedding.parquet --domains domains.parquet --output model.safetensors"
)]
pub struct ExportModel {
    /// From tfidf-pca
    #[arg(long, value_name = "FILE.safetensors")]
    projection: PathBuf,
    /// From train
    #[arg(long, value_name = "FILE.safetensors")]
    weights: PathBuf,
    /// The embedding, from the same call of train
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// From find-domains
    #[arg(long, value_name = "domains.parquet")]
    domains: PathBuf,
    /// From import-labels
    #[arg(long, value_name = "labels.parquet")]
    labels: Option<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "model.safetensors")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Keep about this many spots as the reference, with enough of each domain
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = values::count::<100, { usize::MAX }>)]
    reference_spots: usize,
}

impl Stage for ExportModel {
    const NAME: &str = "export-model";
    const WRITES: &str = "safetensors";
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.projection, &self.weights, &self.input, &self.domains], &[&self.labels])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 6 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (projection, weave) = (Projection::read(&self.projection)?, Weave::read(&self.weights)?);
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding])?;
        ensure!(
            weave.axes.dim() == (projection.loadings.ncols(), embedding.ncols()),
            "{}: it does not lead from --projection to --input; give files of the same run",
            self.weights.display()
        );
        ensure!(
            outputs.is_made_from(&self.domains, &self.input)?,
            "{}: these are not the domains of --input; run find-domains on it",
            self.domains.display()
        );
        let domains = per_spot::read_domains(&self.domains, &spots)?;
        ensure!(
            domains.names.iter().all(|name| name.parse::<i32>().is_ok()),
            "{}: number the domains; names belong in --labels",
            self.domains.display()
        );
        let labels = per_spot::read_any_labels(self.labels.as_deref(), &spots)?;
        info!(
            "a model of {} {}; domains: {}, labels: {}",
            projection.features.len(),
            Modality::of(&projection.features),
            domains.names.len(),
            labels.names.len()
        );
        let prior = Table::provenance_of(&self.domains)?.and_then(|domains| domains.spatial_prior());
        let mut arrays = Reference::new(&embedding, domains, labels, prior, self.settings.reference_spots).arrays()?;
        projection.add_to(&mut arrays)?;
        weave.add_to(&mut arrays)?;
        arrays.write(outputs, &self.output, Kind::Model)
    }
}
