//! `train`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tracing::{info, warn};

use crate::models::engine::{Engine, Parameters, to_vec};
use crate::models::instinct::{Instinct, LOSS_NAMES, Step};
use sliceweave::formats::tables::{Kind, Outputs, per_spot, records, weights};
use sliceweave::stages::harness::{Stage, paths};
use sliceweave::stages::train_settings::{self, Device, Settings};

/// Learns an embedding in which the slices' batch effects are gone.
///
/// Without a graph, or with one that links no spots, the encoder ignores space.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  train --method instinct --input pca.parquet --graph graph.parquet --output embedding.parquet"
)]
pub struct Train {
    /// The components, from tfidf-pca
    #[arg(long, value_name = "pca.parquet")]
    input: PathBuf,
    /// The neighbours, from build-graph
    #[arg(long, value_name = "graph.parquet")]
    graph: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "embedding.parquet")]
    output: PathBuf,
    /// Also write every step's unweighted losses
    #[arg(long, value_name = "FILE")]
    losses: Option<PathBuf>,
    /// Also write each spot's batch noise
    #[arg(long, value_name = "FILE")]
    noise: Option<PathBuf>,
    /// Also write the trained weights
    #[arg(long, value_name = "FILE.safetensors")]
    weights: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Stage for Train {
    const NAME: &str = train_settings::NAME;
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.input], &[&self.graph])
    }

    fn outputs(&self) -> Vec<&Path> {
        paths([&self.output], &[&self.losses, &self.noise, &self.weights])
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, input) = per_spot::read_embedding(&self.input, &[Kind::Pca])?;
        let graph = self
            .graph
            .as_deref()
            .map(|path| per_spot::read_graph(path, &spots))
            .transpose()?
            .filter(|graph| graph.links_spots());
        let engine = self.engine()?;
        let device = if engine == Engine::Kernels { "cpu" } else { "cuda" };
        outputs.settings["device"] = device.into();
        let encoder = if graph.is_some() { "graph attention" } else { "non-spatial" };
        info!(
            "{} spots in {} slices; {encoder} encoder on {device}, {} threads",
            spots.len(),
            spots.samples.len(),
            rayon::current_num_threads()
        );
        if spots.samples.len() == 1 {
            warn!("one slice has no batch effect to remove, so stage 2 is left out");
        }

        let prepared = engine.prepare();
        let mut model =
            Instinct::new(engine, self.settings.recipe(), &spots, &input, graph.as_ref(), self.settings.seed);
        let (mut steps, mut progress) = (Vec::new(), Progress::new());
        model.train(|step| {
            progress.show(&step);
            steps.push((step.stage, step.losses));
        })?;
        let [embedding, noise] = model.embed();
        drop(prepared);
        ensure!(
            embedding.iter().all(|value| value.is_finite()),
            "the embedding is not finite; lower the learning rates"
        );

        outputs.table(&self.output, Kind::Embedding, per_spot::embedding_columns(&spots, &embedding))?;
        if let Some(path) = &self.noise {
            outputs.table(path, Kind::Noise, per_spot::with_rows(per_spot::spot_columns(&spots), "noise", &noise))?;
        }
        if let Some(path) = &self.losses {
            outputs.table(path, Kind::Losses, records::loss_columns(LOSS_NAMES, &steps))?;
        }
        self.weights.as_deref().map_or(Ok(()), |path| write_weights(outputs, path, &model.parameters))
    }
}

impl Train {
    fn engine(&self) -> Result<Engine> {
        match self.settings.device {
            Device::Cpu => Ok(Engine::Kernels),
            Device::Auto => Ok(Engine::cuda().unwrap_or(Engine::Kernels)),
            Device::Cuda => Engine::cuda()
                .context("no CUDA device is visible, or this build's libtorch has no CUDA; use --device cpu"),
        }
    }
}

/// Plain lines, since a workflow engine's log is no terminal: every tenth of the way, or every half minute.
struct Progress {
    started: Instant,
    shown: Instant,
}

impl Progress {
    fn new() -> Self {
        Self { started: Instant::now(), shown: Instant::now() }
    }

    fn show(&mut self, step: &Step) {
        if step.number.is_multiple_of(step.of.div_ceil(10))
            || step.number == step.of
            || self.shown.elapsed() > Duration::from_secs(30)
        {
            let losses = LOSS_NAMES
                .iter()
                .zip(step.losses)
                .take(3)
                .filter_map(|(name, loss)| Some(format!("{name} {:.3}", loss?)));
            let seconds = self.started.elapsed().as_secs_f64();
            info!(
                "step {}/{} (stage {}, {seconds:.0} s): {}",
                step.number,
                step.of,
                step.stage,
                losses.collect::<Vec<_>>().join(", ")
            );
            self.shown = Instant::now();
        }
    }
}

fn write_weights(outputs: &mut Outputs, path: &Path, parameters: &Parameters) -> Result<()> {
    let arrays = parameters.names.iter().zip(&parameters.tensors).map(|(name, tensor)| weights::Array {
        name: name.clone(),
        shape: tensor.size().into_iter().map(|size| size as usize).collect(),
        values: to_vec(tensor),
    });
    weights::write(outputs, path, &arrays.collect::<Vec<_>>())
}
