//! `build-graph`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, Parser};
use ndarray::Array2;
use serde::Serialize;
use tracing::{info, warn};

use super::evidence::Trust;
use super::harness::{Resources, Sizes, Stage, WrongCall};
use super::values::{self, Method};
use crate::core::{Graph, Spots, examples};
use crate::formats::in_file;
use crate::formats::tables::{Kind, Outputs, per_spot};
use crate::methods::evidence::{Arrangement, arrangements};
use crate::methods::spatial_graph::{GraphRule, GraphRules, Neighbourhood, link_by_components, spatial_graph};

const KINDS: &[Kind] = &[Kind::Pca, Kind::Embedding];

/// Links each spot to itself and to its neighbours in its own slice.
///
/// By default it needs no radius: a spot has 8 others around it inside a square grid, 6 inside a
/// hexagonal one, and its nearest few where positions are irregular. For spatiAlign it has its 14
/// nearest, by position or else by its components.
#[derive(Parser)]
#[command(after_help = "Example:\n  build-graph --input pca.parquet --output graph.parquet")]
pub struct BuildGraph {
    /// The spots and their positions
    #[arg(long, value_name = "pca.parquet")]
    input: PathBuf,
    /// The table to write
    #[arg(long, value_name = "graph.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The model that the graph is for [paper: instinct]
    #[arg(long, ignore_case = true, default_value = Method::DEFAULT)]
    method: Method,
    /// How neighbours are chosen [paper: published]
    #[arg(long, ignore_case = true, default_value = "auto")]
    rule: GraphRule,
    /// How many others a spot gets under `nearest`, and under `auto` if it is not on a grid [default: 8; 14 for spatiAlign]
    #[arg(long, value_name = "N", value_parser = values::count::<1, 500>)]
    neighbours: Option<usize>,
    /// The radius under `smallest-distance`, in units of that distance
    #[arg(long, value_name = "FACTOR", default_value_t = 1.5, value_parser = values::positive)]
    radius_factor: f64,
    /// In place of any rule: a radius in the positions' unit, one for all slices or one for each
    #[arg(long, value_name = "R,...", value_delimiter = ',', value_parser = values::positive)]
    radius: Vec<f64>,
    /// false says that space will be ignored, so the positions are not tested against the counts
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    spatial: bool,
    #[command(flatten)]
    #[serde(flatten)]
    trust: Trust,
}

impl Stage for BuildGraph {
    const NAME: &str = "build-graph";
    const PAPER: &[(&str, &str)] = &[Method::PAPER, ("rule", "published")];
    const RESOURCES: Resources = Resources::Single;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.input]
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        300 * sizes.spots + sizes.tables()
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, components) = per_spot::read_embedding(&self.input, KINDS)?;
        let (radii, slices) = (self.settings.radius.len(), spots.samples.len());
        if radii > 1 && radii != slices {
            bail!(WrongCall(format!("--radius has {radii} values for {slices} slices; give one, or one for each")));
        }
        let Settings { method, rule, neighbours, radius_factor, ref radius, .. } = self.settings;
        let rules = GraphRules {
            rule,
            is_for_spatialign: method == Method::Spatialign,
            neighbours,
            radius_factor,
            radii: radius,
        };
        let (mut graph, chosen) =
            in_file(&self.input, || spatial_graph(&spots, |slice, spacing| rules.neighbourhood(slice, spacing)))?;
        if self.settings.spatial {
            self.check_positions(&spots, &components, &graph)?;
        }
        let mut by_components = BTreeMap::new();
        for ((sample, rows), neighbourhood) in spots.samples.iter().zip(spots.rows_by_slice()).zip(chosen) {
            match neighbourhood {
                Some(rule) => {
                    let is_empty =
                        report(sample, rule, &rows.iter().map(|&row| graph.row(row).len()).collect::<Vec<_>>());
                    ensure!(
                        !is_empty || radii == 0,
                        "{sample}: --radius leaves most spots alone; give it in the positions' unit, or leave it out"
                    );
                }
                None if rules.is_for_spatialign => {
                    info!("{sample}: it has no positions, so its spots are linked by their first components");
                    let links = link_by_components(&components, &rows, rules.neighbours());
                    by_components.extend(rows.into_iter().zip(links));
                }
                None => warn!("{sample}: it has no positions, or all are the same, so its spots get no neighbours"),
            }
        }
        if !by_components.is_empty() {
            graph = Graph::from_rows(
                (0..graph.rows()).map(|row| by_components.get(&row).map_or(graph.row(row), Vec::as_slice)),
            );
        }
        outputs.table(&self.output, Kind::Graph, per_spot::graph_columns(&spots, &graph))
    }
}

impl BuildGraph {
    fn check_positions(&self, spots: &Spots, components: &Array2<f32>, graph: &Graph) -> Result<()> {
        let found = arrangements(spots, components, graph);
        let named = |kind| spots.samples.iter().zip(&found).filter(move |(_, own)| **own == kind).map(|(name, _)| name);
        for sample in named(Arrangement::Scrambled) {
            self.settings.trust.refuse(format!(
                "{sample}: its positions do not seem to belong to its counts: it has the kinds of spot that form regions in \
                 the other slices, but its neighbours are no more alike than any two; check that both are in the same order"
            ))?;
        }
        for sample in named(Arrangement::PartlyScrambled) {
            warn!(
                "{sample}: in a quarter of its rows, neighbouring spots are no more alike than any two; \
                 check that no row is missing from its positions or from its counts"
            );
        }
        // weave makes this test itself, in more detail.
        if self.settings.method != Method::Weave && found.iter().all(|&own| own == Arrangement::Patternless) {
            warn!(
                "in {}, neighbouring spots are no more alike than any two; check that the positions are in the counts' order",
                examples(named(Arrangement::Patternless))
            );
        }
        Ok(())
    }
}

/// Returns whether most spots are alone.
fn report(sample: &str, neighbourhood: Neighbourhood, degrees: &[usize]) -> bool {
    let rule = match neighbourhood {
        Neighbourhood::Radius(radius) => format!("neighbours within {radius:.4}"),
        Neighbourhood::Nearest(count) => format!("the {count} nearest"),
    };
    let alone = degrees.iter().filter(|&&degree| degree <= 1).count();
    info!(
        "{sample}: {rule}; mean degree {:.2} counting the spot, {alone} spots alone",
        degrees.iter().sum::<usize>() as f64 / degrees.len() as f64
    );
    if 2 * alone > degrees.len() {
        warn!(
            "{sample}: most spots have no neighbour, so the model will ignore space; use --rule auto, with no --radius"
        );
    }
    2 * alone > degrees.len()
}
