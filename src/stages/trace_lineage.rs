//! `trace-lineage`

use std::path::{Path, PathBuf};

use anyhow::Result;
use arrow_array::types::{Float32Type, Float64Type};
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::{Resources, Sizes, Stage, paths};
use super::values::{self, Grouping};
use crate::core::{Csr, Graph};
use crate::formats::in_file;
use crate::formats::tables::study::Study;
use crate::formats::tables::{Kind, Outputs, findings, per_spot};
use crate::methods::clustering::fuzzy_graph;
use crate::methods::lineage::{Richness, SMOOTHED_SPOTS, Visit, cytotrace, paga, transitions};
use crate::numerics::nearest::Neighbours;

/// Links domains or slices by PAGA, and orders the spots by CytoTRACE.
///
/// Both use each spot's nearest neighbours in the embedding. CytoTRACE takes less mature spots to have more
/// genes at equal depth; it was made for expression, so on peaks read it with care.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  trace-lineage --input embedding.parquet --groups domains.parquet \\\n    --output lineage.parquet \\\n    --pseudotime pseudotime.parquet E11.counts E13.counts"
)]
pub struct TraceLineage {
    /// For --pseudotime: the slices' counts, gene scores or adjusted values
    #[arg(value_name = "S.counts | S.values", requires = "pseudotime")]
    folders: Vec<PathBuf>,
    /// The embedding
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// Domains, labels or annotations
    #[arg(long, value_name = "domains.parquet")]
    groups: PathBuf,
    /// The table of PAGA's links to write
    #[arg(long, value_name = "lineage.parquet")]
    output: PathBuf,
    /// Also write each spot's CytoTRACE score, pseudotime and row of the transition matrix
    #[arg(long, value_name = "FILE", requires = "folders")]
    pseudotime: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Which groups: those of --groups, or its slices
    #[arg(long, ignore_case = true, default_value = "group")]
    by: Grouping,
    /// Each spot's neighbours, counting itself
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = values::count::<2, 1000>)]
    neighbours: usize,
    /// Count each spot's features at a common depth; false is CytoTRACE as published, which follows depth [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    equal_depth: bool,
    #[command(flatten)]
    #[serde(flatten)]
    exactness: values::Exactness,
    /// Seeds the search for neighbours in a large study
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for TraceLineage {
    const NAME: &str = "trace-lineage";
    const PAPER: &[(&str, &str)] = &[("exact-up-to", "0"), ("equal-depth", "false")];
    const OUTPUTS: &[&str] = &["output", "pseudotime"];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(self.folders.iter().chain([&self.input, &self.groups]), &[])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 700 * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let ((own, groups), others) = (self.settings.by.read(&self.groups)?, self.settings.neighbours - 1);
        in_file(&self.groups, || per_spot::check_same_rows(&own, &spots))?;
        let nearest = Neighbours::by_size(
            &embedding,
            others.max(SMOOTHED_SPOTS - 1),
            self.settings.exactness.limit(),
            self.settings.seed,
        );
        let links = paga(&nearest.graph.first(others), &groups);
        info!("{} links between {} groups", links.len(), groups.names.len());
        outputs.table(&self.output, Kind::Lineage, findings::link_columns(&links, &groups.names))?;
        let Some(path) = &self.pseudotime else { return Ok(()) };

        let study = Study::open(&self.folders, &spots)?.narrowed_to_measured()?;
        let each_block = |visit: Visit<'_>| {
            study.visit(|rows, block| {
                visit(rows, block);
                Ok(())
            })
        };
        let features = study.features()?.len();
        let richness = Richness::new(features, !study.holds_values, self.settings.equal_depth, each_block)?;
        let scores = cytotrace(features, &richness, &nearest.graph.first(SMOOTHED_SPOTS - 1), each_block)?;
        let pseudotime: Vec<f64> = scores.iter().map(|score| 1.0 - score).collect();
        let Csr { offsets, indices, values, .. } = transitions(&fuzzy_graph(&nearest, others), &pseudotime);
        let lengths: Vec<usize> = offsets.windows(2).map(|bounds| bounds[1] - bounds[0]).collect();
        let table = per_spot::graph_columns(&spots, &Graph { offsets, neighbours: indices })
            .lists::<Float32Type>("transition", lengths, values)
            .numbers::<Float64Type>("cytotrace", scores.into_iter().map(Some))
            .numbers::<Float64Type>("pseudotime", pseudotime.into_iter().map(Some));
        outputs.table(path, Kind::Pseudotime, table)
    }
}
