//! `find-domains`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, Parser, ValueEnum};
use ndarray::Array2;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, WrongCall, paths};
use super::values;
use crate::core::{Labels, Spots};
use crate::formats::tables::{Columns, Kind, Outputs, per_spot, records};
use crate::methods::annotation::name_every_region;
use crate::methods::clustering::{
    Doubt, Mixture, MixtureRules, Search, Survey, USUAL_STARTS, cluster_count, coarser, doubts, fuzzy_graph, leiden,
    leiden_with_count, number_by_labels, renumber_in_order, ward,
};
use crate::numerics::nearest::{ExactLimit, Neighbours};
use crate::numerics::smoothing::Smoother;

const MOST_DOMAINS: usize = 1000;
/// Above this many domains, each must have ten spots on average.
const MANY_DOMAINS: usize = 100;

/// Clusters an embedding into domains that all slices share.
///
/// The number of domains is --domains, or else the number of labels if they name every region. Otherwise it is chosen
/// from the data.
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
    /// Start the mixture from these domains in place of k-means, and fit it without the prior
    #[arg(long, value_name = "domains.parquet", conflicts_with = "domains")]
    start: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "domains.parquet")]
    output: PathBuf,
    /// Also write nested coarser and finer domains, in the columns k2, k3 and so on up to twice their number
    #[arg(long, value_name = "levels.parquet")]
    levels: Option<PathBuf>,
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
    #[arg(long, value_name = "K", value_parser = values::count::<1, MOST_DOMAINS>)]
    domains: Option<usize>,
    /// The most domains to choose, where their number is not given
    #[arg(long, value_name = "K", default_value_t = 30, value_parser = values::count::<1, MOST_DOMAINS>)]
    most_domains: usize,
    /// How to cluster [paper: published]
    #[arg(long, ignore_case = true, default_value = "mixture")]
    clustering: Clustering,
    /// false ignores the spots' positions, to find cell types that are intermixed
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    spatial: bool,
    /// Mixture: the log-odds that a domain gains where all neighbours have it [default: measured; paper: 0]
    #[arg(long, value_name = "STRENGTH", value_parser = values::strength)]
    spatial_prior: Option<f64>,
    /// Mixture: k-means starts, of which the likeliest fit is kept [default: 10, or 64 with the prior; paper: 1]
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
    const OUTPUTS: &[&str] = &["output", "levels", "fit", "choice"];
    // The domains to start from may be of any embedding.
    const MIXES_RUNS: bool = true;
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.input], &[&self.graph, &self.labels, &self.start])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let levels = 2 * self.settings.domains.unwrap_or(15);
        sizes.tables() + 12 * sizes.numbers + 8 * levels * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let labels = per_spot::read_any_labels(self.labels.as_deref(), &spots)?;
        let graph = self.graph.as_deref().map(|path| per_spot::read_graph(path, &spots)).transpose()?;
        let Settings { spatial, spatial_prior, max_rounds, tolerance, regularisation, seed, .. } = self.settings;
        let smoother = graph
            .filter(|graph| spatial && spatial_prior != Some(0.0) && graph.links_spots())
            .map(|graph| Smoother::new(&graph));
        let search = Search {
            embedding: &embedding,
            rules: MixtureRules { regularisation, tolerance, max_rounds, ..MixtureRules::DEFAULT },
            seed,
        };
        let Found { mut clusters, mixture, prior, survey } =
            self.cluster(&search, &spots, &labels, smoother.as_ref())?;
        // export-model reads the strength from here.
        outputs.settings["spatial-prior"] = prior.into();
        let components = renumber_in_order(&mut clusters);
        if let Some(all) = mixture.as_ref().map(|mixture| mixture.weights.len()).filter(|&all| all > components.len()) {
            warn!("only {} of the {all} domains are any spot's likeliest", components.len());
        }
        let numbers = number_by_labels(&clusters, &labels);
        let domains: Vec<u32> = clusters.iter().map(|&cluster| numbers[cluster as usize]).collect();
        report(&spots, &domains, smoother.as_ref());

        let confidence = |row: usize| Some(f64::from(mixture.as_ref()?.confidences[row]));
        let rows: Vec<_> =
            domains.iter().enumerate().map(|(row, &domain)| (Some(domain as i32), confidence(row))).collect();
        outputs.table(&self.output, Kind::Domains, per_spot::domain_columns(&spots, &rows))?;
        if let Some(path) = &self.levels {
            let finer = search.finer(smoother.as_ref(), &domains, 2 * numbers.len())?;
            let levels = coarser(&embedding, &domains).into_iter().chain([domains]).chain(finer);
            outputs.table(path, Kind::Levels, per_spot::level_columns(&spots, levels))?;
        }
        if let Some(path) = &self.choice {
            outputs.table(path, Kind::Choice, records::choice_columns(&survey.log_likelihoods, survey.merits()))?;
        }
        self.fit.as_deref().map_or(Ok(()), |path| {
            let mixture = mixture.as_ref().map(|mixture| (mixture, &components[..]));
            outputs.table(path, Kind::Clusters, fit_columns(&embedding, &clusters, &numbers, mixture))
        })
    }
}

#[derive(Default)]
struct Found {
    clusters: Vec<u32>,
    mixture: Option<Mixture>,
    /// The strength of the prior that was used.
    prior: f64,
    survey: Survey,
}

impl FindDomains {
    fn cluster(
        &self,
        search: &Search<'_>,
        spots: &Spots,
        labels: &Labels,
        smoother: Option<&Smoother>,
    ) -> Result<Found> {
        let Settings { clustering, spatial_prior, starts, seed, .. } = self.settings;
        let (embedding, mut found) = (search.embedding, Found::default());
        let is_counted = self.start.is_none() && clustering != Clustering::Leiden;
        let wanted = self.wanted(embedding, spots, Some(labels).filter(|_| is_counted))?;
        let mut count = || {
            wanted.map(anyhow::Ok).unwrap_or_else(|| {
                found.survey = Survey::new(search, self.settings.most_domains)?;
                let (tried, chosen) = (found.survey.log_likelihoods.len(), found.survey.chosen());
                info!("of 1 to {tried} domains, {chosen} fit best for their number");
                Ok(chosen)
            })
        };
        let mixture = match (&self.start, clustering, wanted, smoother) {
            (Some(_), Clustering::Leiden | Clustering::Ward, ..) => {
                bail!(WrongCall("--start is only for the mixture".to_owned()))
            }
            (Some(path), ..) => {
                Mixture::fit_from(embedding, &per_spot::read_domains(path, spots)?.codes, &search.rules)?
            }
            (None, Clustering::Leiden, ..) | (None, Clustering::Published, None, _) => {
                return Ok(Found { clusters: self.leiden(embedding), ..found });
            }
            (None, Clustering::Ward, ..) => {
                let clusters = ward(embedding, count()?, ExactLimit(self.settings.exact_up_to));
                return Ok(Found { clusters, ..found });
            }
            (None, .., Some(smoother)) => {
                let (mixture, prior) =
                    search.regions(smoother, spatial_prior, count()?, starts.unwrap_or(USUAL_STARTS))?;
                found.prior = prior.map_or(0.0, |prior| prior.strength);
                mixture
            }
            (None, .., None) => {
                Mixture::fit(embedding, count()?, starts.unwrap_or(Mixture::DEFAULT_STARTS), seed, &search.rules)?
            }
        };
        info!(
            "a mixture of {} domains, with a spatial prior of {:.1} and a mean log-likelihood of {:.4}",
            mixture.weights.len(),
            found.prior,
            mixture.log_likelihood
        );
        Ok(Found { clusters: mixture.clusters.clone(), mixture: Some(mixture), ..found })
    }

    /// The number of domains that the user gave, outright or through the labels.
    fn wanted(&self, embedding: &Array2<f32>, spots: &Spots, labels: Option<&Labels>) -> Result<Option<usize>> {
        let (input, most) =
            (self.input.display(), (spots.len() / 10).clamp(MANY_DOMAINS, MOST_DOMAINS).min(spots.len()));
        if let Some(domains) = self.settings.domains {
            ensure!(
                domains <= most,
                "{input}: it has only {} spots, enough for {most} domains; lower --domains",
                spots.len()
            );
            return Ok(Some(domains));
        }
        // A single label says nothing about how many domains there are.
        let Some(labels) = labels.filter(|labels| labels.names.len() > 1) else { return Ok(None) };
        let count = labels.names.len();
        if self.settings.clustering != Clustering::Published && !name_every_region(embedding, spots, labels) {
            info!("the {count} labels do not seem to name every region, so they do not set the number of domains");
            return Ok(None);
        }
        ensure!(
            count <= most,
            "there are {count} different labels, too many to be the domains of {} spots; check --label-column, or give --domains",
            spots.len()
        );
        Ok(Some(count))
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

fn report(spots: &Spots, domains: &[u32], smoother: Option<&Smoother>) {
    if let Some(smoother) = smoother {
        let within = smoother.edges().filter(|&(row, other)| domains[row] == domains[other]).count();
        info!("{:.0}% of neighbouring spots share their domain", 100.0 * within as f64 / smoother.links() as f64);
    }
    for doubt in doubts(spots, domains) {
        match doubt {
            Doubt::Handful { domain, spots } => {
                warn!("domain {domain} has only {spots} spots, which may be outliers; look at their markers and depth")
            }
            Doubt::OneSlice { domain, slice } => warn!(
                "domain {domain} is most of {} and of no other slice: either other tissue, or a batch effect that is left",
                spots.samples[slice]
            ),
        }
    }
}

/// A row per domain. A mixture comes with each cluster's component. Without one, the domains have their plain share
/// and mean, and no covariance.
fn fit_columns(
    embedding: &Array2<f32>,
    clusters: &[u32],
    numbers: &[u32],
    mixture: Option<(&Mixture, &[usize])>,
) -> Columns {
    let mut order: Vec<usize> = (0..numbers.len()).collect();
    order.sort_by_key(|&cluster| numbers[cluster]);
    let domains: Vec<(f64, Vec<f64>)> = (order.iter())
        .map(|&cluster| match mixture {
            Some((mixture, components)) => {
                let own = components[cluster];
                (mixture.weights[own], mixture.means.row(own).iter().copied().collect())
            }
            None => {
                let rows: Vec<usize> = (0..clusters.len()).filter(|&row| clusters[row] as usize == cluster).collect();
                let mean = |column| {
                    rows.iter().map(|&row| f64::from(embedding[(row, column)])).sum::<f64>() / rows.len() as f64
                };
                (rows.len() as f64 / clusters.len() as f64, (0..embedding.ncols()).map(mean).collect())
            }
        })
        .collect();
    let covariance: Vec<f64> = mixture
        .iter()
        .flat_map(|(mixture, _)| mixture.covariance.row_iter().flat_map(|row| row.iter().copied()))
        .collect();
    records::fit_columns(&domains, &covariance)
}
