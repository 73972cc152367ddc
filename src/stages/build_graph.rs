//! `build-graph`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, Parser, ValueEnum};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::values::{self, Method};
use super::harness::{Stage, WrongCall};
use crate::formats::in_file;
use crate::formats::tables::{Kind, Outputs, per_spot};
use crate::methods::spatial_graph::{IRREGULAR_NEIGHBOURS, Neighbourhood, Spacing, spatial_graph};

/// Links each spot to itself and to its neighbours in its own slice.
///
/// By default it needs no radius: a spot has 8 others around it inside a square grid, 6 inside a
/// hexagonal one, and its nearest few where positions are irregular.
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
    /// The model that the graph is for
    #[arg(long, ignore_case = true, default_value = "instinct")]
    method: Method,
    /// How neighbours are chosen [paper: smallest-distance]
    #[arg(long, ignore_case = true, default_value = "auto")]
    rule: Rule,
    /// How many others a spot gets under `nearest`, and under `auto` if it is not on a grid
    #[arg(long, value_name = "N", default_value_t = IRREGULAR_NEIGHBOURS, value_parser = values::count::<1, 500>)]
    neighbours: usize,
    /// The radius under `smallest-distance`, in units of that distance
    #[arg(long, value_name = "FACTOR", default_value_t = 1.5, value_parser = values::positive)]
    radius_factor: f64,
    /// In place of any rule: a radius in the positions' unit, one for all slices or one for each
    #[arg(long, value_name = "R,...", value_delimiter = ',', value_parser = values::positive)]
    radius: Vec<f64>,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    /// The first ring on a grid, otherwise the nearest
    Auto,
    /// A fixed number of nearest spots
    Nearest,
    /// INSTINCT's: within a multiple of the slice's smallest distance
    SmallestDistance,
}

impl Stage for BuildGraph {
    const NAME: &str = "build-graph";
    const PAPER: &[(&str, &str)] = &[("rule", "smallest-distance")];
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.input]
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, _) = per_spot::read_embedding(&self.input, &[Kind::Pca, Kind::Embedding])?;
        let (radii, slices) = (self.settings.radius.len(), spots.samples.len());
        if radii > 1 && radii != slices {
            bail!(WrongCall(format!("--radius has {radii} values for {slices} slices; give one, or one for each")));
        }
        let (graph, chosen) =
            in_file(&self.input, || spatial_graph(&spots, |slice, spacing| self.neighbourhood(slice, spacing)))?;
        for ((sample, rows), neighbourhood) in spots.samples.iter().zip(spots.rows_by_slice()).zip(chosen) {
            match neighbourhood {
                Some(rule) => report(sample, rule, &rows.iter().map(|&row| graph.row(row).len()).collect::<Vec<_>>()),
                None => warn!("{sample}: it has no positions, or all are the same, so its spots get no neighbours"),
            }
        }
        outputs.table(&self.output, Kind::Graph, per_spot::graph_columns(&spots, &graph))
    }
}

impl BuildGraph {
    fn neighbourhood(&self, slice: usize, spacing: &Spacing) -> Option<Neighbourhood> {
        let (settings, smallest) = (&self.settings, spacing.smallest()?);
        Some(match (settings.radius.get(slice).or(settings.radius.first()), settings.rule) {
            (Some(&radius), _) => Neighbourhood::Radius(radius),
            (None, Rule::Auto) => spacing.neighbourhood(settings.neighbours),
            (None, Rule::Nearest) => Neighbourhood::Nearest(settings.neighbours),
            (None, Rule::SmallestDistance) => Neighbourhood::Radius(settings.radius_factor * smallest),
        })
    }
}

fn report(sample: &str, neighbourhood: Neighbourhood, degrees: &[usize]) {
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
}
