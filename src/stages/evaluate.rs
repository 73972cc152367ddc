//! `evaluate`

mod source;
mod table;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Parser};
use ndarray::Array2;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, WrongCall, paths};
use super::values;
use crate::core::{Domains, Graph, Labels, Score, Spots};
use crate::formats::embedding::{self, Embedding};
use crate::formats::in_file;
use crate::formats::labels::{Gathered, Layout};
use crate::formats::signature::Signature;
use crate::formats::spot_table::SpotFinder;
use crate::formats::tables::{Kind, Outputs, Table, per_spot, records};
use crate::methods::clustering::{Mixture, MixtureRules, number_by_labels};
use crate::methods::metrics::{Effort, GROUPS, Judge, ranking};
use crate::methods::spatial_graph::default_graph;
use crate::numerics::nearest::ExactLimit;
use source::Source;

/// Scores one embedding, or several side by side, from sliceweave or any other tool.
///
/// Without labels it gives the scores that need none. A score that is undefined is null, with the
/// reason beside it. The pooled scores are also printed.
#[derive(Parser)]
#[command(after_help = "Examples:\n  \
    evaluate --input embedding.parquet --domains domains.parquet --labels labels.parquet \\\n    --output metrics.parquet\n  \
    evaluate --input embedding.parquet harmony=other.h5ad:X_harmony --labels labels.parquet \\\n    --before pca.parquet --output metrics.parquet")]
pub struct Evaluate {
    /// Our table, a Parquet or CSV table with numbered columns, or an h5ad and its obsm KEY
    #[arg(long, required = true, num_args = 1.., value_name = "[NAME=]FILE[:KEY]", value_parser = Source::parse)]
    input: Vec<Source>,
    /// From find-domains, one per input [default: a mixture with a domain per label, and no spatial prior]
    #[arg(long, num_args = 1.., value_name = "domains.parquet")]
    domains: Vec<PathBuf>,
    /// From import-labels, or any table that it reads [default: those of the first h5ad among the inputs]
    #[arg(long, value_name = "labels.parquet")]
    labels: Option<PathBuf>,
    /// From build-graph [default: its default graph on the positions]
    #[arg(long, value_name = "graph.parquet")]
    graph: Option<PathBuf>,
    /// The embedding before integration, for batch PCR
    #[arg(long, value_name = "FILE[:KEY]", value_parser = Source::parse)]
    before: Option<Source>,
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
    /// The groups of scores to compute [default: all]
    #[arg(long, value_name = "GROUP,...", value_delimiter = ',', default_values = GROUPS, hide_default_value = true, value_parser = GROUPS)]
    groups: Vec<String>,
    /// Beyond this many spots, use approximate neighbours and seeded samples; 0 is never [paper: 0]
    #[arg(long, value_name = "SPOTS", default_value_t = 60_000, value_parser = values::exact_limit)]
    exact_up_to: usize,
    /// How many spots of the other slices vote on a held-out spot's label
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = values::count::<1, 1000>)]
    annotation_neighbours: usize,
    /// The column of other tools' files that names the slices [default: sample, slice, batch or the like]
    #[arg(long, value_name = "NAME")]
    sample_column: Option<String>,
    /// The column of other tools' files that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// Without --domains: the mixture's starts, as in find-domains [paper: 1]
    #[arg(long, value_name = "N", default_value_t = Mixture::DEFAULT_STARTS, value_parser = values::count::<1, 1000>)]
    starts: usize,
    /// Seeds the clustering and the samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for Evaluate {
    const NAME: &str = "evaluate";
    const PAPER: &[(&str, &str)] = &[("starts", "1"), ("exact-up-to", "0")];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(
            self.input.iter().chain(&self.before).map(|source| &source.path).chain(&self.domains),
            &[&self.labels, &self.graph],
        )
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 8 * sizes.entries + 1500 * sizes.spots + 20 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        if !self.domains.is_empty() && self.domains.len() != self.input.len() {
            bail!(WrongCall(format!(
                "--input has {} embeddings, but --domains {}; give one for each, or none",
                self.input.len(),
                self.domains.len()
            )));
        }
        let names = source::names(&self.input)?;
        let embeddings: Vec<Embedding> = self.input.iter().map(|source| self.read(source)).collect::<Result<_>>()?;
        let spots = self.spots(&embeddings)?;
        let (labels, finder) = (self.labels(&spots)?, SpotFinder::new(&spots));
        let graph = match &self.graph {
            Some(path) => per_spot::read_graph(path, &spots)?,
            None if self.settings.groups.iter().any(|group| group == "regions") => default_graph(&spots)?,
            None => Graph::regular(spots.len(), Vec::new()),
        };
        let aligned =
            |(source, embedding): (&Source, Embedding)| in_file(&source.path, || embedding.aligned_to(&finder));
        let before = self.before.as_ref().map(|source| aligned((source, self.read(source)?))).transpose()?;
        let embeddings: Vec<Array2<f32>> = self.input.iter().zip(embeddings).map(aligned).collect::<Result<_>>()?;
        let domains: Vec<Domains> =
            self.domains.iter().map(|path| per_spot::read_domains(path, &spots)).collect::<Result<_>>()?;

        let Settings { exact_up_to, annotation_neighbours, seed, .. } = self.settings;
        let effort = Effort { limit: ExactLimit(exact_up_to), voters: annotation_neighbours, seed };
        let groups = self.settings.groups.iter().map(String::as_str).collect();
        let judge = Judge { spots: &spots, labels: &labels, graph: &graph, before: before.as_ref(), groups, effort };
        let mut scores: Vec<Vec<Score>> = Vec::new();
        for (number, (name, embedding)) in names.iter().zip(&embeddings).enumerate() {
            info!(
                "{name}: {} dimensions; {} spots in {} slices, {} with a label",
                embedding.ncols(),
                spots.len(),
                spots.samples.len(),
                labels.known().count()
            );
            let own =
                if domains.is_empty() && judge.needs_domains() { self.cluster(embedding, &labels)? } else { None };
            scores.push(judge.score(embedding, domains.get(number).or(own.as_ref())));
        }
        if scores.len() > 1 {
            let ranks = ranking(&scores);
            scores.iter_mut().zip(ranks).for_each(|(scores, rank)| scores.insert(0, rank));
        }
        let rows: Vec<(&str, Score)> = names
            .iter()
            .zip(&scores)
            .flat_map(|(name, scores)| scores.iter().map(|score| (name.as_str(), score.clone())))
            .collect();
        outputs.table(&self.output, Kind::Metrics, records::metric_columns(&rows))?;
        // A reader that has gone away, such as `head`, is no reason to lose the table.
        let _ = std::io::stdout().write_all(table::render(&names, &scores).as_bytes());
        Ok(())
    }
}

impl Evaluate {
    fn read(&self, source: &Source) -> Result<Embedding> {
        embedding::read(&source.path, source.key.as_deref(), self.settings.sample_column.as_deref())
    }

    /// The rows of one of our own tables if any is given, else those of the embedding that says most about them.
    fn spots(&self, embeddings: &[Embedding]) -> Result<Spots> {
        let ours =
            self.labels.iter().chain(self.input.iter().map(|source| &source.path)).filter(|path| is_our_table(path));
        if let Some(path) = self.domains.iter().chain(&self.graph).chain(ours).next() {
            return per_spot::read_spots(path);
        }
        let best = self
            .input
            .iter()
            .zip(embeddings)
            .min_by_key(|(_, own)| (own.names.samples.is_none(), own.positions.is_none()));
        let (source, embedding) = best.context("there is no input")?;
        if embedding.names.samples.is_none() {
            warn!("no input says which slice a spot is from, so all count as one; see --sample-column");
        }
        in_file(&source.path, || embedding.spots())
    }

    fn labels(&self, spots: &Spots) -> Result<Labels> {
        let layout = Layout {
            label: self.settings.label_column.as_deref(),
            sample: self.settings.sample_column.as_deref(),
            subset: None,
        };
        let inputs = || self.input.iter().map(|source| &source.path);
        let first_h5ad = inputs().find(|path| Signature::of(path).is_ok_and(|signature| signature == Signature::Hdf5));
        let path = match self
            .labels
            .as_ref()
            .or(first_h5ad)
            .or(inputs().find(|path| layout.label.is_some() && !is_our_table(path)))
        {
            Some(path) if is_our_table(path) => return per_spot::read_labels(path, spots),
            Some(path) => path,
            None => return Ok(Labels::unknown(spots.len())),
        };
        let mut gathered = Gathered::new(spots);
        gathered.add(path, None, layout)?;
        if let Some(example) = gathered.unlabelled.first().filter(|_| self.labels.is_some() || layout.label.is_some()) {
            bail!("name the column of labels with --label-column; {example}");
        }
        Ok(gathered.labels())
    }

    /// The mixture of find-domains, if the labels say how many domains there are.
    fn cluster(&self, embedding: &Array2<f32>, labels: &Labels) -> Result<Option<Domains>> {
        if labels.names.len() < 2 {
            return Ok(None);
        }
        let clusters = Mixture::fit(
            embedding,
            labels.names.len(),
            self.settings.starts,
            self.settings.seed,
            &MixtureRules::DEFAULT,
        )?
        .clusters;
        let numbers = number_by_labels(&clusters, labels);
        Ok(Some(Domains::from_values(&clusters.iter().map(|&cluster| numbers[cluster as usize]).collect::<Vec<_>>())))
    }
}

fn is_our_table(path: &Path) -> bool {
    Table::provenance_of(path).is_ok_and(|provenance| provenance.is_some())
}
