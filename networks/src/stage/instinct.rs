//! `train --method instinct`

use anyhow::{Context, Result, ensure};
use tracing::{info, warn};

use super::progress::train_aloud;
use super::weights::weights_of;
use crate::models::engine::Engine;
use crate::models::instinct::Instinct;
use sliceweave::formats::tables::{Kind, Outputs, per_spot};
use sliceweave::stages::harness::WrongCall;
use sliceweave::stages::train::{Train, Trained};

pub fn run(train: &Train, engine: Engine, outputs: &mut Outputs) -> Result<Trained> {
    let wrong = |message: &str| WrongCall(message.to_owned());
    let path = train.input.as_ref().filter(|_| train.counts.is_empty());
    let path = path.context(wrong("INSTINCT takes --input pca.parquet; counts are for --method spatialign"))?;
    ensure!(train.adjusted.is_none(), wrong("--adjusted needs --method weave or spatialign"));
    let (spots, input) = per_spot::read_embedding(path, &[Kind::Pca])?;
    let graph = train.graph.as_deref().map(|path| per_spot::read_graph(path, &spots)).transpose()?;
    let graph = graph.filter(|graph| train.settings.spatial && graph.links_spots());
    let encoder = if graph.is_some() { "graph attention" } else { "non-spatial" };
    info!("{} spots in {} slices; {encoder} encoder", spots.len(), spots.samples.len());
    if spots.samples.len() == 1 {
        warn!("one slice has no batch effect to remove, so stage 2 is left out");
    }

    let prepared = engine.prepare();
    let mut model = Instinct::new(engine, train.settings.instinct(), &spots, input, graph, train.settings.seed);
    if model.is_sampled() {
        info!("each step trains on a sample of the spots");
    }
    let losses = train_aloud(&mut model)?;
    drop(prepared);
    let [embedding, noise] = model.embed();
    if let Some(path) = &train.noise {
        outputs.table(path, Kind::Noise, per_spot::with_rows(per_spot::spot_columns(&spots), "noise", &noise))?;
    }
    Ok(Trained { spots, embedding, losses, weights: weights_of(&model.parameters) })
}
