//! `find-domains`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, ValueEnum};
use ndarray::Array2;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Sizes, Stage, WrongCall, paths, values};
use crate::core::{Labels, Spots};
use crate::formats::tables::{Columns, Kind, Outputs, per_spot, records};
use crate::methods::clustering::{
    Mixture, MixtureRules, Prior, Survey, cluster_count, fuzzy_graph, leiden, leiden_with_count, number_by_labels,
    regions, ward,
};
use crate::numerics::nearest::{ExactLimit, Neighbours};

/// Clusters an embedding into domains that all slices share.
///
/// The number of domains is --domains, or else the number of labels. With neither, it is chosen from the data.
/// Leiden takes its number from --domains alone, or else from --resolution.
/// Labels never shape a domain: they only set how many there are, and their order.
#[derive(Parser)]
#[command(after_help = "Example:\n  find-domains --input embedding.parquet --domains 7 --output domains.parquet")]
pub struct FindDomains {
    /// The embedding, from train or tfidf-pca
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// The neighbours, from build-graph, for the prior that neighbours share a domain
    #[arg(long, value_name = "graph.parquet")]
    graph: Option<PathBuf>,
    /// Labels, from import-labels
    #[arg(long, value_name = "labels.parquet")]
    labels: Option<PathBuf>,
    /// Start the mixture from these domains in place of k-means
    #[arg(long, value_name = "domains.parquet", conflicts_with = "domains")]
    start: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "domains.parquet")]
    output: PathBuf,
    /// Also write each domain's weight and mean, and the mixture's covariance
    #[arg(long, value_name = "FILE")]
    fit: Option<PathBuf>,
    /// Also write how well each number of domains fits. It has no rows if the number was not chosen that way
    #[arg(long, value_name = "FILE")]
    choice: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The number of domains
    #[arg(long, value_name = "K", value_parser = values::count::<1, 10_000>)]
    domains: Option<usize>,
    /// The most domains to choose, where their number is not given
    #[arg(long, value_name = "K", default_value_t = 30, value_parser = values::count::<1, 1000>)]
    most_domains: usize,
    /// How to cluster [paper: published]
    #[arg(long, ignore_case = true, default_value = "mixture")]
    clustering: Clustering,
    /// Mixture: the log-odds that a domain gains where all neighbours have it; 0 for cell types [paper: 0]
    #[arg(long, value_name = "STRENGTH", default_value_t = Prior::USUAL_STRENGTH, value_parser = values::strength)]
    spatial_prior: f64,
    /// Mixture: k-means starts, of which the likeliest fit is kept [default: 10, or 32 with the prior; paper: 1]
    #[arg(long, value_name = "N", value_parser = values::count::<1, 1000>)]
    starts: Option<usize>,
    /// Mixture: the most rounds of EM
    #[arg(long, value_name = "N", default_value_t = MixtureRules::DEFAULT.max_rounds, value_parser = values::count::<1, 1_000_000>)]
    max_rounds: usize,
    /// Mixture: stop when the mean log-likelihood moves less than this
    #[arg(long, default_value_t = MixtureRules::DEFAULT.tolerance, value_parser = values::non_negative)]
    tolerance: f64,
    /// Mixture: added to the covariance's diagonal
    #[arg(long, default_value_t = MixtureRules::DEFAULT.regularisation, value_parser = values::positive)]
    regularisation: f64,
    /// Leiden: each spot's neighbours in the embedding, counting itself
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = values::count::<2, 1000>)]
    neighbours: usize,
    /// Leiden: higher gives more domains. With --domains it is searched for
    #[arg(long, default_value_t = 1.0, value_parser = values::positive)]
    resolution: f64,
    /// Beyond this many spots, Leiden's neighbours are approximate and Ward clusters a sample; 0 is never [paper: 0]
    #[arg(long, value_name = "SPOTS", default_value_t = ExactLimit::USUAL.0, value_parser = values::exact_limit)]
    exact_up_to: usize,
    /// Seeds the starts and Leiden's order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Clustering {
    /// The mixture if the number of domains is known, otherwise Leiden
    Published,
    /// A Gaussian mixture with one shared covariance
    Mixture,
    /// Leiden communities of the neighbour graph
    Leiden,
    /// Ward's hierarchical clustering, as in spatiAlign
    Ward,
}

impl Stage for FindDomains {
    const NAME: &str = "find-domains";
    const PAPER: &[(&str, &str)] =
        &[("starts", "1"), ("clustering", "published"), ("spatial-prior", "0"), ("exact-up-to", "0")];
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.input], &[&self.graph, &self.labels, &self.start])
    }

    fn outputs(&self) -> Vec<&Path> {
        paths([&self.output], &[&self.fit, &self.choice])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 12 * sizes.numbers
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let labels = per_spot::read_any_labels(self.labels.as_deref(), &spots)?;
        let graph = self.graph.as_deref().map(|path| per_spot::read_graph(path, &spots)).transpose()?;
        let prior = graph.as_ref().and_then(|graph| Prior::if_useful(graph, &embedding, self.settings.spatial_prior));
        let mut survey = Survey::default();
        let (clusters, mixture) = self.cluster(&spots, &embedding, &labels, prior.as_ref(), &mut survey)?;
        let numbers = number_by_labels(&clusters, &labels);
        let domains: Vec<u32> = clusters.iter().map(|&cluster| numbers[cluster as usize]).collect();

        if let Some(graph) = graph.filter(|graph| graph.links_spots()) {
            let links = || graph.edges().filter(|(row, other)| row != other);
            let within = links().filter(|&(row, other)| domains[row] == domains[other]).count();
            info!("{:.0}% of neighbouring spots share their domain", 100.0 * within as f64 / links().count() as f64);
        }
        let confidence = |row: usize| Some(f64::from(mixture.as_ref()?.confidences[row]));
        let rows: Vec<_> =
            domains.iter().enumerate().map(|(row, &domain)| (Some(domain as i32), confidence(row))).collect();
        outputs.table(&self.output, Kind::Domains, per_spot::domain_columns(&spots, &rows))?;
        if let Some(path) = &self.choice {
            outputs.table(path, Kind::Choice, records::choice_columns(&survey.log_likelihoods, survey.merits()))?;
        }
        self.fit.as_deref().map_or(Ok(()), |path| {
            outputs.table(path, Kind::Clusters, fit_columns(&embedding, &clusters, &numbers, mixture.as_ref()))
        })
    }
}

impl FindDomains {
    fn cluster(
        &self,
        spots: &Spots,
        embedding: &Array2<f32>,
        labels: &Labels,
        prior: Option<&Prior>,
        survey: &mut Survey,
    ) -> Result<(Vec<u32>, Option<Mixture>)> {
        let Settings { domains, clustering, starts, max_rounds, tolerance, regularisation, seed, .. } = self.settings;
        ensure!(
            domains.unwrap_or(0) <= spots.len(),
            "{}: it has only {} spots; lower --domains",
            self.input.display(),
            spots.len()
        );
        let rules = MixtureRules { regularisation, tolerance, max_rounds };
        // A single label says nothing about how many domains there are.
        let wanted = domains.or(Some(labels.names.len()).filter(|&count| count > 1));
        let mut count = || {
            wanted.map(anyhow::Ok).unwrap_or_else(|| {
                *survey = Survey::new(embedding, prior, self.settings.most_domains, seed, &rules)?;
                info!(
                    "of 1 to {} domains, {} fit best for their number",
                    survey.log_likelihoods.len(),
                    survey.chosen()
                );
                Ok(survey.chosen())
            })
        };
        let mixture = match (&self.start, clustering, wanted) {
            (Some(_), Clustering::Leiden | Clustering::Ward, _) => {
                bail!(WrongCall("--start is only for the mixture".to_owned()))
            }
            (Some(path), ..) => Mixture::fit_from(embedding, &per_spot::read_domains(path, spots)?.codes, &rules)?,
            (None, Clustering::Leiden, _) | (None, Clustering::Published, None) => {
                return Ok((self.leiden(embedding), None));
            }
            (None, Clustering::Ward, _) => {
                return Ok((ward(embedding, count()?, ExactLimit(self.settings.exact_up_to)), None));
            }
            (None, ..) => match prior {
                Some(prior) => {
                    regions(embedding, prior, count()?, starts.unwrap_or(Prior::USUAL_STARTS), seed, &rules)?
                }
                None => Mixture::fit(embedding, count()?, starts.unwrap_or(Mixture::DEFAULT_STARTS), seed, &rules)?,
            },
        };
        let (components, used) = (mixture.weights.len(), mixture.clusters.iter().collect::<BTreeSet<_>>().len());
        info!("a mixture of {components} domains, with a mean log-likelihood of {:.4}", mixture.log_likelihood);
        if used < components {
            warn!("only {used} of the {components} domains are any spot's likeliest");
        }
        Ok((mixture.clusters.clone(), Some(mixture)))
    }

    fn leiden(&self, embedding: &Array2<f32>) -> Vec<u32> {
        let Settings { domains, neighbours, resolution, exact_up_to, seed, .. } = self.settings;
        let limit = ExactLimit(exact_up_to);
        let graph = fuzzy_graph(&Neighbours::by_size(embedding, neighbours - 1, limit, seed), neighbours - 1);
        let clusters = domains.map_or_else(
            || leiden(&graph, resolution, limit, seed),
            |wanted| leiden_with_count(&graph, wanted, limit, seed),
        );
        info!("Leiden finds {} domains", cluster_count(&clusters));
        if domains.is_some_and(|wanted| wanted != cluster_count(&clusters)) {
            warn!("no resolution gave the number in --domains; --clustering mixture fits exactly that many");
        }
        clusters
    }
}

/// A row per domain. Without a mixture they have their plain share and mean, and no covariance.
fn fit_columns(embedding: &Array2<f32>, clusters: &[u32], numbers: &[u32], mixture: Option<&Mixture>) -> Columns {
    let mut order: Vec<usize> = (0..numbers.len()).collect();
    order.sort_by_key(|&cluster| numbers[cluster]);
    let domains: Vec<(f64, Vec<f64>)> = (order.iter())
        .map(|&cluster| match mixture {
            Some(mixture) => (mixture.weights[cluster], mixture.means.row(cluster).iter().copied().collect()),
            None => {
                let rows: Vec<usize> = (0..clusters.len()).filter(|&row| clusters[row] as usize == cluster).collect();
                let mean = |column| {
                    rows.iter().map(|&row| f64::from(embedding[(row, column)])).sum::<f64>() / rows.len() as f64
                };
                (rows.len() as f64 / clusters.len() as f64, (0..embedding.ncols()).map(mean).collect())
            }
        })
        .collect();
    let covariance: Vec<f64> =
        mixture.iter().flat_map(|mixture| mixture.covariance.row_iter().flat_map(|row| row.iter().copied())).collect();
    records::fit_columns(&domains, &covariance)
}
