//! Reads a network's input, trains it, and hands the result to `train`'s writer.

mod instinct;
mod progress;
mod spatialign;
mod weights;

use anyhow::{Context, Result};
use clap::{ArgMatches, FromArgMatches};
use tracing::info;

use crate::models::engine::Engine;
use sliceweave::formats::tables::Outputs;
use sliceweave::stages::harness::{Stage, allocator};
use sliceweave::stages::train::{Device, Train};
use sliceweave::stages::values::Method;

pub fn run(flags: &ArgMatches, outputs: &mut Outputs) -> Result<()> {
    let train = &Train::from_arg_matches(flags)?;
    let network = match train.settings.method {
        Method::Weave => return train.run(outputs),
        Method::Instinct => instinct::run,
        Method::Spatialign => spatialign::run,
    };
    let engine = match train.settings.device {
        Device::Cpu => Engine::Kernels,
        Device::Auto => Engine::cuda().unwrap_or(Engine::Kernels),
        Device::Cuda => Engine::cuda()
            .context("no CUDA device is visible, or this build's libtorch has no CUDA; use --device cpu")?,
    };
    let device = if engine == Engine::Kernels { "cpu" } else { "cuda" };
    info!("training on {device}, with {} threads", rayon::current_num_threads());
    allocator::keep_all_freed_memory();
    train.write(outputs, device, |outputs| network(train, engine, outputs))
}
