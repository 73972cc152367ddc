//! `apply-model`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrow_array::types::Float64Type;
use clap::{Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths};
use super::values;
use super::weave_input::{read_weave_input, warn_of_kinships};
use crate::core::Spots;
use crate::core::model::{Reference, Weave};
use crate::formats::in_file;
use crate::formats::tables::model::Part;
use crate::formats::tables::weights::Arrays;
use crate::formats::tables::{Columns, Kind, Outputs, per_spot};
use crate::methods::annotation::USUAL_NEIGHBOURS;
use crate::methods::weave::{Placed, Placement};

/// Places new slices in a saved model's space, and gives them its domains and labels.
///
/// Nothing of the model moves. A spot that is unlike any of the model's is marked `novel`, and gets neither.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  apply-model --model model.safetensors --input pca.parquet --graph graph.parquet \\\n    --output embedding.parquet --domains domains.parquet"
)]
pub struct ApplyModel {
    /// From export-model
    #[arg(long, value_name = "model.safetensors")]
    model: PathBuf,
    /// The components, from tfidf-pca with the same --model
    #[arg(long, value_name = "pca.parquet")]
    input: PathBuf,
    /// The neighbours, from build-graph
    #[arg(long, value_name = "graph.parquet")]
    graph: Option<PathBuf>,
    /// The embedding to write
    #[arg(long, value_name = "embedding.parquet")]
    output: PathBuf,
    /// Also write each spot's domain, confidence and novelty
    #[arg(long, value_name = "domains.parquet")]
    domains: Option<PathBuf>,
    /// Also write each spot's predicted label
    #[arg(long, value_name = "annotations.parquet")]
    annotations: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The log-odds that a domain gains where all neighbours have it [default: the model's]
    #[arg(long, value_name = "STRENGTH", value_parser = values::strength)]
    spatial_prior: Option<f64>,
    /// How many of the model's labelled spots vote
    #[arg(long, value_name = "N", default_value_t = USUAL_NEIGHBOURS, value_parser = values::count::<1, 1000>)]
    neighbours: usize,
    /// Seeds the choice of the spots that are matched
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for ApplyModel {
    const NAME: &str = "apply-model";
    const OUTPUTS: &[&str] = &["output", "domains", "annotations"];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.model, &self.input], &[&self.graph])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 8 * sizes.numbers + 200 * sizes.spots + 4 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (weave, mut reference) = in_file(&self.model, || {
            let arrays = Arrays::read(&self.model, &[Kind::Model])?;
            Ok((Weave::from_arrays(&arrays)?, Reference::from_arrays(&arrays)?))
        })?;
        reference.prior = self.settings.spatial_prior.or(reference.prior);
        let graph = self.graph.as_deref().filter(|_| weave.reach > 0.0 || reference.prior > Some(0.0));
        let (spots, input) = read_weave_input(&self.input, graph)?;
        ensure!(
            outputs.is_made_from(&self.input, &self.model)? && input.components.ncols() == weave.axes.nrows(),
            "{}: these are not the model's components; run tfidf-pca with the same --model",
            self.input.display()
        );
        for (sample, rows) in spots.samples.iter().zip(spots.rows_by_slice()).filter(|_| weave.reach > 0.0) {
            ensure!(
                input.graph.among(&rows).links_spots(),
                "{sample}: the model averages over neighbours, but its spots have none; give their positions (and, to apply-model alone, --graph)"
            );
        }
        let Placed { embedding, placements, kinships } =
            reference.place(&weave, &spots, input, self.settings.neighbours, self.settings.seed)?;
        warn_of_kinships(&spots, &kinships, "the model's slices");
        report_novel(&spots, &placements);

        outputs.table(&self.output, Kind::Embedding, per_spot::embedding_columns(&spots, &embedding))?;
        if let Some(path) = &self.domains {
            outputs.table(path, Kind::Domains, domain_columns(&spots, &placements, &reference.domains.names))?;
        }
        if let Some(path) = &self.annotations {
            let named = |own: &Placement| {
                own.label.map(|vote| (reference.labels.names[vote.label as usize].as_str(), vote.confidence))
            };
            outputs.table(
                path,
                Kind::Annotations,
                per_spot::annotation_columns(&spots, &placements.iter().map(named).collect::<Vec<_>>()),
            )?;
        }
        Ok(())
    }
}

fn domain_columns(spots: &Spots, placements: &[Placement], names: &[String]) -> Columns {
    let named = |own: &Placement| {
        own.domain
            .map_or((None, None), |(domain, confidence)| (names[domain as usize].parse().ok(), Some(confidence.into())))
    };
    per_spot::domain_columns(spots, &placements.iter().map(named).collect::<Vec<_>>())
        .flags("novel", placements.iter().map(|own| own.domain.is_none()))
        .numbers::<Float64Type>("novelty", placements.iter().map(|own| Some(own.novelty.into())))
}

fn report_novel(spots: &Spots, placements: &[Placement]) {
    for (sample, rows) in spots.samples.iter().zip(spots.rows_by_slice()) {
        let novel = rows.iter().filter(|&&row| placements[row].domain.is_none()).count();
        let summary = format!("{sample}: {novel} of {} spots are unlike the model's, and get no domain", rows.len());
        if 20 * novel > rows.len() { warn!("{summary}") } else { info!("{summary}") }
    }
}
