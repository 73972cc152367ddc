//! `train --method spatialign`

use anyhow::{Context, Result, ensure};
use ndarray::Array2;
use tracing::{info, warn};

use super::progress::train_aloud;
use super::{Train, Trained, weights_of};
use crate::models::engine::Engine;
use crate::models::spatialign::Spatialign;
use sliceweave::core::{Csr, Feature, Modality, Spots};
use sliceweave::formats::tables::study::{Member, Study};
use sliceweave::formats::tables::{Outputs, per_spot, values};
use sliceweave::methods::reduction::KeptFeatures;
use sliceweave::numerics::dense::flat;
use sliceweave::stages::harness::WrongCall;

/// Fewer shared features than this cannot tell domains apart.
const FEWEST_FEATURES: usize = 20;
/// Below this share of the richest slice's features, one poor slice is spoiling the rest.
const LEAST_SHARED: f64 = 0.05;

impl Train {
    pub(super) fn spatialign(&self, engine: Engine, outputs: &mut Outputs) -> Result<Trained> {
        let wrong = |message: &str| WrongCall(message.to_owned());
        let path = self.graph.as_ref().filter(|_| self.input.is_none() && !self.counts.is_empty());
        let path =
            path.context(wrong("spatiAlign takes --graph graph.parquet and the slices' S.counts, and no --input"))?;
        let recipe = self.settings.spatialign()?;
        let spots = per_spot::read_spots(path)?;
        let (graph, study) = (per_spot::read_graph(path, &spots)?, Study::open(&self.counts, &spots)?);
        let all_features = study.features()?;
        let counts: Vec<Csr<u32>> = study.members.iter().map(Member::counts).collect::<Result<_>>()?;
        let kept = self.kept_features(&spots, all_features, &counts)?;
        let slices = counts.into_iter().zip(&study.members).enumerate().map(|(slice, (counts, member))| {
            (kept.normalise(slice, &counts, self.settings.of_spatialign.standardise), graph.among(&member.run_rows))
        });
        let mut embedding = Array2::zeros((spots.len(), recipe.latent));
        let (slices, prepared) = (slices.collect(), engine.prepare());
        let mut model = Spatialign::new(engine, recipe, slices, self.settings.seed);
        let losses = if model.is_large { "sampled" } else { "exact" };
        info!("{} spots in {} slices; {losses} losses", spots.len(), spots.samples.len());

        let losses = train_aloud(&mut model)?;
        model.settle();
        drop(prepared);
        let features: Vec<Feature> = kept.shared.iter().map(|&column| all_features[column].clone()).collect();
        for (slice, member) in study.members.iter().enumerate() {
            let (own, decoder) = model.embed(slice);
            member.run_rows.iter().zip(own.rows()).for_each(|(&row, own)| embedding.row_mut(row).assign(&own));
            if let Some(folder) = &self.adjusted {
                let (target, width) = (values::folder_in(folder, &spots.samples[slice])?, own.ncols());
                values::write(outputs, &target, &spots.select(member.run_rows.iter().copied()), &features, |rows| {
                    decoder.decode(&flat(&own)[rows.start * width..rows.end * width])
                })?;
            }
        }
        Ok(Trained { spots, embedding, losses, weights: weights_of(&model.parameters) })
    }

    fn kept_features(&self, spots: &Spots, features: &[Feature], counts: &[Csr<u32>]) -> Result<KeptFeatures> {
        let (settings, modality) = (&self.settings.of_spatialign, Modality::of(features));
        let mut kept = KeptFeatures::new(counts, settings.min_spots);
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
        if modality == Modality::Peaks && (1..shared).contains(&settings.variable_peaks) {
            kept.keep_variable(counts, settings.variable_peaks);
            info!("the {} most variable peaks are kept", kept.shared.len());
        }
        Ok(kept)
    }
}
