//! `train --method weave`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ndarray::Array2;
use tracing::{info, warn};

use super::{AdjustedFolders, Train, Trained};
use crate::core::Spots;
use crate::core::model::Weave;
use crate::formats::tables::model::Part;
use crate::formats::tables::study::Study;
use crate::formats::tables::{Outputs, records};
use crate::methods::adjustment::{Observed, Slices};
use crate::methods::niches::Niches;
use crate::methods::weave::{Correction, Woven};
use crate::stages::harness::WrongCall;
use crate::stages::weave_input::{read_weave_input, warn_of_kinships};

const BLOCK_ENTRIES: usize = 1 << 22;

impl Train {
    pub(super) fn weave(&self, outputs: &mut Outputs) -> Result<Trained> {
        let wrong = |message: &str| WrongCall(message.to_owned());
        let path = self
            .input
            .as_ref()
            .context(wrong("weave takes --input pca.parquet; counts alone are for --method spatialign"))?;
        ensure!(
            self.adjusted.is_some() != self.counts.is_empty(),
            wrong("give --adjusted and the slices' S.counts together")
        );
        let reach = if self.settings.spatial { self.settings.reach } else { Some(0.0) };
        let (spots, input) = read_weave_input(path, self.graph.as_deref().filter(|_| reach != Some(0.0)))?;
        let has_neighbours = input.graph.links_spots();
        let targets = self.adjusted_folders(&spots)?;
        let slices = self.conditions(&spots)?;
        let Woven { model, embedding, kinships, mismatches, niches } =
            Weave::fit(&spots, input, slices.as_ref().map(|own| &own.conditions), reach, self.settings.seed)?;
        if let effects @ 1.. = model.effects.len() {
            info!("effects of a condition that would split a domain, and are left out of the embedding: {effects}");
        }
        if has_neighbours && model.reach == 0.0 {
            warn!(
                "neighbouring spots are no more alike than any two, so the domains are not regions and may be noise; \
                 check the positions, or give --spatial false if you are looking for cell types"
            );
        } else {
            warn_of_kinships(&spots, &kinships, "the other slices");
        }
        outputs.settings["reach"] = model.reach.into();
        info!("{} spots in {} slices; smoothing reaches {:.2} steps", spots.len(), spots.samples.len(), model.reach);
        if !targets.is_empty() {
            self.write_corrected(outputs, &targets, &spots, &embedding, slices.as_ref().zip(niches.as_ref()))?;
        }
        let rounds: Vec<_> = mismatches.into_iter().map(|mismatch| (1, vec![Some(mismatch)])).collect();
        Ok(Trained {
            spots,
            embedding,
            losses: records::loss_columns(&["mismatch"], &rounds),
            weights: model.arrays()?,
        })
    }

    fn write_corrected(
        &self,
        outputs: &mut Outputs,
        targets: &[PathBuf],
        spots: &Spots,
        embedding: &Array2<f32>,
        conditions: Option<(&Slices, &Niches)>,
    ) -> Result<()> {
        let study = Study::open(&self.counts, spots)?;
        ensure!(!study.holds_values, "{}: it holds values; give counts", self.counts[0].display());
        let (features, mut depths) = (study.features()?, vec![0.0; spots.len()]);
        info!("the adjusted values take about {:.1} GB of disk", 4e-9 * (spots.len() * features.len()) as f64);
        // Only the features that all slices measured give depths that compare.
        Study::open(&self.counts, spots)?.narrowed_to_measured()?.visit(|rows, block| {
            rows.iter().enumerate().for_each(|(own, &row)| depths[row] = block.row_total(own));
            Ok(())
        })?;
        let of_slices: Vec<f64> =
            study.members.iter().map(|own| own.run_rows.iter().map(|&row| depths[row]).sum()).collect();
        let share = |feature: usize| {
            let measured = study.members.iter().zip(&of_slices).filter(|(own, _)| own.measured[feature]);
            measured.map(|(_, depth)| depth).sum::<f64>() / of_slices.iter().sum::<f64>()
        };
        let mut correction = Correction::new(spots, embedding, &depths, features.len());
        study.visit_batches(BLOCK_ENTRIES, |rows, block| {
            correction.add(rows, block);
            Ok(())
        })?;
        let corrected = correction.finish(&(0..features.len()).map(share).collect::<Vec<_>>())?;
        let observed = |slice: usize| {
            let (rows, values) = (study.members[slice].run_rows.clone(), study.members[slice].counts()?.into_floats());
            Ok(Observed {
                exposures: rows.iter().map(|&row| depths[row] as f32).collect(),
                rows,
                values,
                measured: study.members[slice].measured.clone(),
            })
        };
        AdjustedFolders { targets, spots, features }
            .write(outputs, conditions, observed, |_, rows| corrected.values(rows))
    }
}
