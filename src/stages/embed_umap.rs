//! `embed-umap`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser, ValueEnum};
use serde::Serialize;

use super::harness::{Resources, Sizes, Stage, paths};
use super::values::{self, Method};
use crate::formats::in_file;
use crate::formats::tables::{Kind, Outputs, per_spot, results};
use crate::methods::umap::Umap;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Style {
    /// Scanpy's: 15 neighbours by Euclidean distance, and a minimum distance of 0.5
    Scanpy,
    /// For INSTINCT 30 neighbours by correlation, and 0.3; for spatiAlign Scanpy's
    Published,
}

/// Lays the spots out in two dimensions by UMAP, after integration and before it.
///
/// The same seed gives the same layout on any number of threads.
#[derive(Parser)]
#[command(after_help = "Example:\n  embed-umap --input embedding.parquet --before pca.parquet --output umap.parquet")]
pub struct EmbedUmap {
    /// The embedding
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// The components before integration, for a second layout
    #[arg(long, value_name = "pca.parquet")]
    before: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "umap.parquet")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Whose settings to start from [paper: published]
    #[arg(long, ignore_case = true, default_value = "scanpy")]
    style: Style,
    /// The model that made the embedding [paper: instinct]
    #[arg(long, ignore_case = true, default_value = Method::DEFAULT)]
    method: Method,
    /// Each spot's neighbours, counting itself [default: the style's]
    #[arg(long, value_name = "N", value_parser = values::count::<2, 200>)]
    neighbours: Option<usize>,
    /// How tightly spots may pack [default: the style's]
    #[arg(long, value_name = "D", value_parser = values::share)]
    min_distance: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    exactness: values::Exactness,
    /// Seeds the layout
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for EmbedUmap {
    const NAME: &str = "embed-umap";
    const PAPER: &[(&str, &str)] = &[Method::PAPER, ("style", "published"), ("exact-up-to", "0")];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.input], &[&self.before])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 8 * sizes.numbers + 600 * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let Settings { style, method, neighbours, min_distance, exactness, seed } = self.settings;
        let by_correlation = (style, method) == (Style::Published, Method::Instinct);
        let usual = if by_correlation { (30, 0.3) } else { (15, 0.5) };
        let umap = Umap {
            neighbours: neighbours.unwrap_or(usual.0),
            min_distance: min_distance.unwrap_or(usual.1),
            by_correlation,
            limit: exactness.limit(),
            seed,
        };
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let mut layouts = vec![umap.layout(embedding)?];
        if let Some(path) = &self.before {
            let (own, components) = per_spot::read_embedding(path, &[Kind::Pca, Kind::Embedding])?;
            in_file(path, || per_spot::check_same_rows(&own, &spots))?;
            layouts.push(umap.layout(components)?);
        }
        outputs.table(&self.output, Kind::Umap, results::umap_columns(&spots, &layouts))
    }
}
