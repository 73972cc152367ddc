//! `train --method spatialign`

use anyhow::{Context, Result, ensure};
use ndarray::Array2;
use tracing::{info, warn};

use super::progress::train_aloud;
use super::weights::weights_of;
use crate::models::engine::Engine;
use crate::models::spatialign::Spatialign;
use sliceweave::core::{Feature, Modality, Spots};
use sliceweave::formats::tables::study::Study;
use sliceweave::formats::tables::{Outputs, per_spot};
use sliceweave::methods::adjustment::Observed;
use sliceweave::methods::niches::Niches;
use sliceweave::methods::reduction::KeptFeatures;
use sliceweave::numerics::by_row::select_rows;
use sliceweave::numerics::dense::flat;
use sliceweave::numerics::random::is_sampled;
use sliceweave::stages::harness::WrongCall;
use sliceweave::stages::train::{AdjustedFolders, Train, Trained};

/// Fewer shared features than this cannot tell domains apart.
const FEWEST_FEATURES: usize = 20;
/// Below this share of the richest slice's features, one poor slice is spoiling the rest.
const LEAST_SHARED: f64 = 0.05;
/// The most variable peaks are found on about this many spots at most.
const VARIANCE_SPOTS: usize = 100_000;

pub fn run(train: &Train, engine: Engine, outputs: &mut Outputs) -> Result<Trained> {
    let wrong = |message: &str| WrongCall(message.to_owned());
    let path = train.graph.as_ref().filter(|_| train.input.is_none() && !train.counts.is_empty());
    let path =
        path.context(wrong("spatiAlign takes --graph graph.parquet and the slices' S.counts, and no --input"))?;
    let recipe = train.settings.spatialign()?;
    let spots = per_spot::read_spots(path)?;
    let (graph, study) = (per_spot::read_graph(path, &spots)?, Study::open(&train.counts, &spots)?);
    let all_features = study.features()?;
    let (targets, conditions) = (train.adjusted_folders(&spots)?, train.conditions(&spots)?);
    let kept = kept_features(train, &spots, &study)?;
    let slices = study.members.iter().enumerate().map(|(slice, member)| {
        let values = kept.normalise(slice, &member.counts()?, train.settings.of_spatialign.standardise);
        Ok((values, graph.among(&member.run_rows)))
    });
    let mut embedding = Array2::zeros((spots.len(), recipe.latent));
    let (slices, prepared) = (slices.collect::<Result<_>>()?, engine.prepare());
    let mut model = Spatialign::new(engine, recipe, slices, train.settings.seed);
    let losses = if model.is_large { "sampled" } else { "exact" };
    info!("{} spots in {} slices; {losses} losses", spots.len(), spots.samples.len());

    let losses = train_aloud(&mut model)?;
    model.settle();
    drop(prepared);
    let features: Vec<Feature> = kept.shared.iter().map(|&column| all_features[column].clone()).collect();
    let mut decoders = Vec::new();
    for (slice, member) in study.members.iter().enumerate() {
        let (own, decoder) = model.embed(slice);
        member.run_rows.iter().zip(own.rows()).for_each(|(&row, own)| embedding.row_mut(row).assign(&own));
        decoders.extend((!targets.is_empty()).then_some(decoder));
    }
    if !targets.is_empty() {
        let niches = conditions.as_ref().map(|_| Niches::new(&embedding, train.settings.seed));
        // Not standardised, since a slice's own deviations would take a condition's effect away.
        let observed = |slice: usize| {
            let member = &study.members[slice];
            let values = kept.normalise(slice, &member.counts()?, false);
            Ok(Observed {
                rows: member.run_rows.clone(),
                exposures: vec![1.0; values.rows()],
                measured: vec![true; values.columns],
                values,
            })
        };
        let decoded = |slice: usize, rows: &[usize]| decoders[slice].decode(flat(&select_rows(&embedding, rows)));
        let folders = AdjustedFolders { targets: &targets, spots: &spots, features: &features };
        folders.write(outputs, conditions.as_ref().zip(niches.as_ref()), observed, decoded)?;
    }
    Ok(Trained { spots, embedding, losses, weights: weights_of(&model.parameters) })
}

fn kept_features(train: &Train, spots: &Spots, study: &Study) -> Result<KeptFeatures> {
    let features = study.features()?;
    let (settings, modality) = (&train.settings.of_spatialign, Modality::of(features));
    let narrows = modality == Modality::Peaks && settings.variable_peaks > 0;
    let (stride, mut by_slice, mut sample) = (spots.len().div_ceil(VARIANCE_SPOTS), Vec::new(), Vec::new());
    for member in &study.members {
        let counts = member.counts()?;
        by_slice.push(KeptFeatures::of_slice(&counts, settings.min_spots));
        let rows: Vec<usize> = (0..counts.rows()).filter(|&row| narrows && is_sampled(row, stride)).collect();
        sample.push(counts.into_rows(&rows));
    }
    let mut kept = KeptFeatures::new(by_slice);
    let mut sizes: Vec<(usize, &String)> =
        kept.by_slice.iter().map(|kept| kept.iter().filter(|&&kept| kept).count()).zip(&spots.samples).collect();
    sizes.sort_unstable();
    let ((fewest, poorest), (most, _), shared) = (sizes[0], sizes[sizes.len() - 1], kept.shared.len());
    let summary = format!(
        "the slices share {shared} of {} {modality}, each found in {} spots or more of every slice; {poorest:?} has the fewest, {fewest}",
        features.len(),
        settings.min_spots
    );
    ensure!(
        shared >= FEWEST_FEATURES && shared as f64 >= LEAST_SHARED * most as f64,
        "{summary}. That is too few; leave that slice out, or lower --min-spots"
    );
    if 2 * shared < most {
        warn!("{summary}, and another has {most}");
    } else {
        info!("{summary}");
    }
    if narrows && settings.variable_peaks < shared {
        kept.keep_variable(&sample, settings.variable_peaks);
        info!("the {} most variable peaks are kept", kept.shared.len());
    }
    Ok(kept)
}
