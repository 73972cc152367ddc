//! `train`

mod instinct;
mod progress;
mod spatialign;
mod weave;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ndarray::Array2;
use tracing::info;

use crate::models::engine::{Engine, Parameters, to_vec};
use sliceweave::core::Spots;
use sliceweave::formats::tables::weights::Arrays;
use sliceweave::formats::tables::{Columns, Kind, Outputs, per_spot, values};
use sliceweave::stages::harness::values::Method;
use sliceweave::stages::harness::{Sizes, Stage, WrongCall, paths};
use sliceweave::stages::train_settings::{self, Device, Settings};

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
    counts: Vec<PathBuf>,
    /// For weave and INSTINCT: the components, from tfidf-pca
    #[arg(long, value_name = "pca.parquet")]
    input: Option<PathBuf>,
    /// The neighbours, from build-graph
    #[arg(long, value_name = "graph.parquet")]
    graph: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "embedding.parquet")]
    output: PathBuf,
    /// Also write every step's unweighted losses
    #[arg(long, value_name = "FILE")]
    losses: Option<PathBuf>,
    /// For weave and spatiAlign: also write each slice's adjusted values, as DIR/S.values
    #[arg(long, value_name = "DIR")]
    adjusted: Option<PathBuf>,
    /// For INSTINCT: also write each spot's batch noise
    #[arg(long, value_name = "FILE")]
    noise: Option<PathBuf>,
    /// Also write the trained weights
    #[arg(long, value_name = "FILE.safetensors")]
    weights: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

struct Trained {
    spots: Spots,
    embedding: Array2<f32>,
    losses: Columns,
    weights: Arrays,
}

impl Stage for Train {
    const NAME: &str = train_settings::NAME;
    const PAPER: &[(&str, &str)] = train_settings::PAPER;
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.counts, &[&self.input, &self.graph])
    }

    fn outputs(&self) -> Vec<&Path> {
        paths([&self.output], &[&self.losses, &self.noise, &self.weights])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let per_step = self.settings.spots_per_step().map_or(sizes.spots, |most| sizes.spots.min(most));
        LIBTORCH_BYTES
            + sizes.tables()
            + match self.settings.method {
                Method::Weave if self.adjusted.is_some() => 4 * sizes.numbers + 2000 * sizes.features,
                Method::Weave => 4 * sizes.numbers,
                Method::Instinct => 8 * sizes.numbers + 10_000 * per_step,
                Method::Spatialign => {
                    8 * (sizes.entries + sizes.largest_slice) + 2000 * sizes.spots + 20_000 * per_step
                }
            }
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let method = self.settings.method;
        ensure!(
            self.noise.is_none() || method == Method::Instinct,
            WrongCall("--noise needs --method instinct".to_owned())
        );
        let engine = if method == Method::Weave { Engine::Kernels } else { self.engine()? };
        let device = if engine == Engine::Kernels { "cpu" } else { "cuda" };
        outputs.settings["device"] = device.into();
        info!("training on {device}, with {} threads", rayon::current_num_threads());
        let Trained { spots, embedding, losses, weights } = match method {
            Method::Weave => self.weave(outputs)?,
            Method::Instinct => self.instinct(engine, outputs)?,
            Method::Spatialign => self.spatialign(engine, outputs)?,
        };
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
}

impl Train {
    /// Each slice's folder, if they are asked for. A clash shows here, before any training.
    fn adjusted_folders(&self, spots: &Spots) -> Result<Vec<PathBuf>> {
        self.adjusted
            .iter()
            .flat_map(|parent| spots.samples.iter().map(|sample| values::folder_in(parent, sample)))
            .collect()
    }

    fn engine(&self) -> Result<Engine> {
        match self.settings.device {
            Device::Cpu => Ok(Engine::Kernels),
            Device::Auto => Ok(Engine::cuda().unwrap_or(Engine::Kernels)),
            Device::Cuda => Engine::cuda()
                .context("no CUDA device is visible, or this build's libtorch has no CUDA; use --device cpu"),
        }
    }
}

fn weights_of(parameters: &Parameters) -> Arrays {
    let mut weights = Arrays::default();
    for (name, tensor) in parameters.names.iter().zip(&parameters.tensors) {
        weights.add(name, &tensor.size().into_iter().map(|size| size as usize).collect::<Vec<_>>(), &to_vec(tensor));
    }
    weights
}
