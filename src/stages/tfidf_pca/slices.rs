//! The slices to reduce, read whole or in part, and what is known of their spots.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tracing::{info, warn};

use crate::core::{CountRule, Csr, Feature, Spots};
use crate::formats::in_file;
use crate::formats::tables::study::check_features;
use crate::formats::tables::{per_spot, slice};
use crate::methods::reduction::{Stacked, Transform};
use crate::numerics::random::is_sampled;

pub struct Slices<'a> {
    folders: &'a [PathBuf],
    pub features: Vec<Feature>,
    pub spots: Spots,
}

impl<'a> Slices<'a> {
    pub fn open(folders: &'a [PathBuf]) -> Result<Self> {
        let (features, mut spots) = (slice::read_features(&folders[0])?, Spots::default());
        let open = |(place, path): (usize, &PathBuf)| {
            let own = (place > 0).then(|| slice::read_features(path)).transpose()?;
            in_file(path, || check_features(&features, own.as_ref().unwrap_or(&features), &folders[0]))?;
            per_spot::read_spots(path)
        };
        for (path, own) in folders.iter().zip(folders.par_iter().enumerate().map(open).collect::<Vec<_>>()) {
            let (own, name) = (own?, path.display());
            ensure!(
                !spots.samples.contains(&own.samples[0]),
                "{name}: sample {:?} is given twice; give each slice its own name",
                own.samples[0]
            );
            spots.extend_from(&own, 0..own.len());
        }
        Ok(Self { folders, features, spots })
    }

    /// One spot in how many leaves at most about `most`. 0 means no limit.
    pub fn stride(&self, most: usize) -> usize {
        if most == 0 { 1 } else { self.spots.len().div_ceil(most) }
    }

    pub fn counts_in(&self, folder: &Path) -> Result<(Csr<u32>, Option<CountRule>)> {
        in_file(folder, || slice::read_counts(folder, self.features.len()).map(|(_, counts, rule)| (counts, rule)))
    }

    /// Each slice's counts, of one spot in `stride`.
    pub fn thinned(&self, stride: usize) -> Result<Vec<Csr<u32>>> {
        if stride > 1 {
            info!("fitting on one spot in {stride}");
        }
        let read = |folder: &PathBuf| {
            let (counts, rule) = self.counts_in(folder)?;
            let rows: Vec<usize> = (0..counts.rows()).filter(|&row| is_sampled(row, stride)).collect();
            Ok((counts.into_rows(&rows), rule == Some(CountRule::Insertion)))
        };
        let slices: Vec<(Csr<u32>, bool)> = match stride {
            1 => self.folders.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?,
            _ => self.folders.iter().map(read).collect::<Result<_>>()?,
        };
        if let Some(other) = slices.iter().position(|own| own.1 != slices[0].1) {
            let [name, first] = [other, 0].map(|slice| self.folders[slice].display());
            warn!("of {name} and {first}, only one holds cut sites; that difference will act as a batch effect");
        }
        Ok(slices.into_iter().map(|(counts, _)| counts).collect())
    }
}

/// The slices' rows, with those of fewer than `fewest` features emptied.
pub fn usable(features: usize, slices: &[Csr<u32>], fewest: usize) -> Stacked<'_> {
    let mut counts = Stacked::new(features, slices);
    counts.rows.iter_mut().filter(|(columns, _)| columns.len() < fewest).for_each(|row| *row = (&[], &[]));
    counts
}

#[derive(Default)]
pub struct Reduced {
    /// Every spot's number of features.
    pub detected: Vec<usize>,
    /// The spots that are kept, with their total counts and components.
    pub rows: Vec<usize>,
    pub depths: Vec<f64>,
    pub components: Vec<f32>,
}

impl Reduced {
    /// Notes the spots of the next slices. Returns the rows of `counts` that are kept.
    pub fn add(&mut self, slices: &[Csr<u32>], counts: &Stacked<'_>, transform: &Transform) -> Vec<usize> {
        let kept: Vec<usize> = (0..counts.rows.len()).filter(|&row| transform.has_values(counts.rows[row])).collect();
        self.rows.extend(kept.iter().map(|row| row + self.detected.len()));
        self.depths
            .extend(kept.iter().map(|&row| counts.rows[row].1.iter().copied().map(u64::from).sum::<u64>() as f64));
        self.detected.extend(slices.iter().flat_map(|own| (0..own.rows()).map(|row| own.row(row).0.len())));
        kept
    }
}
