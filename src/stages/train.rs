//! `train`

mod adjusted;
mod settings;
mod trained;
mod weave;

pub use adjusted::AdjustedFolders;
pub use settings::{Device, Settings};
pub use trained::Trained;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;

use super::harness::{Resources, Sizes, Stage, WrongCall, paths};
use super::values::Method;
use crate::core::Spots;
use crate::formats::ownership::is_replaceable;
use crate::formats::sheet::check_name;
use crate::formats::tables::{Kind, Outputs, per_spot};
use crate::methods::niches::MOST_NICHES;

const LIBTORCH_BYTES: usize = 120_000_000;

/// Learns an embedding in which the slices' batch effects are gone.
///
/// weave and INSTINCT take the components; without a graph, or with one that links no spots, they ignore
/// space. spatiAlign takes the counts and a graph, whose rows are the spots that it embeds.
#[derive(Parser)]
#[command(after_help = "Examples:\n  train --input pca.parquet --graph graph.parquet --output embedding.parquet\n  \
    train --method spatialign --graph graph.parquet \\\n    --output embedding.parquet E11.counts E13.counts")]
pub struct Train {
    /// For spatiAlign, and for --adjusted: the slices, from fragment-count
    #[arg(value_name = "S.counts")]
    pub counts: Vec<PathBuf>,
    /// For weave and INSTINCT: the components, from tfidf-pca
    #[arg(long, value_name = "pca.parquet")]
    pub input: Option<PathBuf>,
    /// The neighbours, from build-graph
    #[arg(long, value_name = "graph.parquet")]
    pub graph: Option<PathBuf>,
    /// For weave, and for --adjusted: the slices' conditions, from import-design
    #[arg(long, value_name = "design.parquet")]
    design: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "embedding.parquet")]
    output: PathBuf,
    /// Also write every step's unweighted losses
    #[arg(long, value_name = "FILE")]
    losses: Option<PathBuf>,
    /// For weave and spatiAlign: also write each slice's adjusted values, as DIR/S.values
    #[arg(long, value_name = "DIR")]
    pub adjusted: Option<PathBuf>,
    /// For INSTINCT: also write each spot's batch noise
    #[arg(long, value_name = "FILE")]
    pub noise: Option<PathBuf>,
    /// Also write the trained weights
    #[arg(long, value_name = "FILE.safetensors")]
    weights: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

impl Stage for Train {
    const NAME: &str = "train";
    const PAPER: &[(&str, &str)] = &[
        Method::PAPER,
        ("stop-at-rate-share", "0"),
        ("patience", "15"),
        ("spots-per-step", "0"),
        ("variable-peaks", "0"),
        ("use-conditions", "false"),
    ];
    const FILLS: &[&str] = &["adjusted"];
    const OUTPUTS: &[&str] = &["output", "losses", "noise", "weights"];
    const RESOURCES: Resources = Resources::Training;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.counts, &[&self.input, &self.graph, &self.design])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let per_step = self.settings.spots_per_step().map_or(sizes.spots, |most| sizes.spots.min(most));
        let of_conditions = match (&self.design, &self.adjusted) {
            (None, _) => 0,
            (Some(_), None) => 2 * sizes.numbers,
            (Some(_), Some(_)) => 12 * sizes.largest_slice + 48 * MOST_NICHES * sizes.features,
        };
        sizes.tables()
            + of_conditions
            + match self.settings.method {
                Method::Weave if self.adjusted.is_some() => 4 * sizes.numbers + 2000 * sizes.features,
                Method::Weave => 4 * sizes.numbers,
                Method::Instinct => LIBTORCH_BYTES + 8 * sizes.numbers + 10_000 * per_step,
                Method::Spatialign => {
                    LIBTORCH_BYTES + 8 * (sizes.entries + sizes.largest_slice) + 2000 * sizes.spots + 20_000 * per_step
                }
            }
    }

    fn other_program(&self) -> Result<Option<PathBuf>> {
        self.settings.method.program()
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        self.write(outputs, "cpu", |outputs| self.weave(outputs))
    }
}

impl Train {
    /// Writes what `train` gives on this device.
    pub fn write(
        &self,
        outputs: &mut Outputs,
        device: &str,
        train: impl FnOnce(&mut Outputs) -> Result<Trained>,
    ) -> Result<()> {
        ensure!(
            self.noise.is_none() || self.settings.method == Method::Instinct,
            WrongCall("--noise needs --method instinct".to_owned())
        );
        outputs.settings["device"] = device.into();
        let Trained { spots, embedding, losses, weights } = train(outputs)?;
        ensure!(
            embedding.iter().all(|value| value.is_finite()),
            "the embedding is not finite; lower the learning rates"
        );

        outputs.table(&self.output, Kind::Embedding, per_spot::embedding_columns(&spots, &embedding))?;
        if let Some(path) = &self.losses {
            outputs.table(path, Kind::Losses, losses)?;
        }
        self.weights.as_deref().map_or(Ok(()), |path| weights.write(outputs, path, Kind::Weights))
    }

    /// Each slice's folder, if they are asked for. A clash shows here, before any training.
    pub fn adjusted_folders(&self, spots: &Spots) -> Result<Vec<PathBuf>> {
        let Some(parent) = &self.adjusted else { return Ok(Vec::new()) };
        let folder = |sample: &String| {
            check_name(sample)?;
            let folder = parent.join(format!("{sample}.values"));
            ensure!(
                is_replaceable(&folder),
                "{}: this exists and is not an output of ours, or was edited",
                folder.display()
            );
            Ok(folder)
        };
        spots.samples.iter().map(folder).collect()
    }
}
