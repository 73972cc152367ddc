//! The slices to reduce, read whole or in part, and what is known of their spots.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tracing::{info, warn};

use crate::core::{Batch, CountRule, Csr, Feature, Spots};
use crate::formats::in_file;
use crate::formats::tables::slice;
use crate::formats::tables::study::check_features;
use crate::numerics::random::is_sampled;

/// Slices are projected in batches of about this many counts.
const BATCH_ENTRIES: usize = 1 << 22;

pub struct Slices<'a> {
    folders: &'a [PathBuf],
    pub features: Arc<Vec<Feature>>,
    pub spots: Spots,
}

impl<'a> Slices<'a> {
    pub fn open(folders: &'a [PathBuf]) -> Result<Self> {
        let (features, mut spots) = (slice::read_features_of_each(folders)?, Spots::default());
        let open = |(path, own): (&PathBuf, &Arc<Vec<Feature>>)| {
            in_file(path, || check_features(&features[0], own, &folders[0]))?;
            slice::read_own_spots(path)
        };
        for (path, own) in folders.iter().zip(folders.par_iter().zip(&features).map(open).collect::<Vec<_>>()) {
            let (own, name) = (own?, path.display());
            ensure!(
                !spots.samples.contains(&own.samples[0]),
                "{name}: sample {:?} is given twice; give each slice its own name",
                own.samples[0]
            );
            spots.extend_from(&own, 0..own.len());
        }
        Ok(Self { folders, features: features[0].clone(), spots })
    }

    /// Each slice's counts, of one spot in `stride`, and whether they are of cut sites.
    pub fn thinned(&self, stride: usize) -> Result<(Vec<Csr<u32>>, bool)> {
        if stride > 1 {
            info!("fitting on one spot in {stride}; all are then projected");
        }
        let read = |folder: &PathBuf| {
            let (mut counts, mut first) = (Csr::new(self.features.len()), 0);
            let rule = slice::visit_counts(folder, self.features.len(), |block| {
                let rows: Vec<usize> = (0..block.rows()).filter(|row| is_sampled(first + row, stride)).collect();
                first += block.rows();
                counts.append(&block.into_rows(&rows));
            })?;
            Ok((counts, rule == Some(CountRule::Insertion)))
        };
        let slices: Vec<(Csr<u32>, bool)> =
            self.folders.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let are_cut_sites = slices[0].1;
        if let Some(other) = slices.iter().position(|own| own.1 != are_cut_sites) {
            warn_of_cut_sites(&self.folders[other], &self.folders[0]);
        }
        Ok((slices.into_iter().map(|(counts, _)| counts).collect(), are_cut_sites))
    }

    /// Shows `visit` one slice's counts in batches. Returns whether they are of cut sites.
    pub fn visit_batches(&self, folder: &Path, mut visit: impl FnMut(&Csr<u32>)) -> Result<bool> {
        let mut batch = Batch::new(self.features.len(), BATCH_ENTRIES);
        let mut visit = |_: &[usize], counts: &Csr<u32>| {
            visit(counts);
            Ok::<_, Infallible>(())
        };
        let rule = slice::visit_counts(folder, self.features.len(), |block| {
            let Ok(()) = batch.add(&[], &block, &mut visit);
        })?;
        let Ok(()) = batch.flush(visit);
        Ok(rule == Some(CountRule::Insertion))
    }
}

pub fn warn_of_cut_sites(first: &Path, second: &Path) {
    warn!(
        "of {} and {}, only one holds cut sites; that difference will act as a batch effect",
        first.display(),
        second.display()
    );
}
