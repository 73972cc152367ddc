//! Writes any method's adjusted values, with what differs between the conditions kept.

use std::path::PathBuf;

use anyhow::Result;

use super::Train;
use crate::core::{Feature, Labels, Spots};
use crate::formats::tables::{Outputs, design, values};
use crate::methods::adjustment::{ConditionFactors, Observed, Slices};
use crate::methods::niches::Niches;

/// The folders that the values go to, with their rows and columns.
pub struct AdjustedFolders<'a> {
    pub targets: &'a [PathBuf],
    pub spots: &'a Spots,
    pub features: &'a [Feature],
}

impl Train {
    /// The slices' conditions, if there are several whose effects are to be kept.
    pub fn conditions(&self, spots: &Spots) -> Result<Option<Slices>> {
        let Some(path) = self.design.as_ref().filter(|_| self.settings.use_conditions) else { return Ok(None) };
        let design = design::read(path, &spots.samples)?;
        let [conditions, batches] = [&design.conditions, &design.batches].map(|names| Labels::from_names(names));
        Ok((conditions.names.len() > 1).then_some(Slices { conditions, batches }))
    }
}

impl AdjustedFolders<'_> {
    /// `adjusted` takes a slice and some rows of the run, and gives their values row by row.
    pub fn write(
        &self,
        outputs: &mut Outputs,
        conditions: Option<(&Slices, &Niches)>,
        observed: impl Fn(usize) -> Result<Observed>,
        adjusted: impl Fn(usize, &[usize]) -> Vec<f32> + Sync,
    ) -> Result<()> {
        let joined =
            conditions.map(|(slices, niches)| (slices, niches.joined_across(&self.spots.slice, &slices.conditions)));
        let factors = joined
            .as_ref()
            .map(|(slices, niches)| ConditionFactors::new(niches, slices, self.features.len(), observed, &adjusted))
            .transpose()?;
        for (slice, (target, rows)) in self.targets.iter().zip(self.spots.rows_by_slice()).enumerate() {
            values::write_dense(outputs, target, &self.spots.select(rows.iter().copied()), self.features, |block| {
                let (rows, mut values) = (&rows[block.clone()], adjusted(slice, &rows[block]));
                if let Some(factors) = &factors {
                    factors.apply(slice, rows, &mut values);
                }
                values
            })?;
        }
        Ok(())
    }
}
