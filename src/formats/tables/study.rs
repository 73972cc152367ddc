//! Several slices' folders, joined to the rows of a run by sample and barcode.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::{per_spot, slice};
use crate::core::{Csr, Feature, Spots, examples};
use crate::formats::in_file;

/// A folder for each slice of the run, in the run's order, all on the same features.
pub struct Study {
    pub features: Vec<Feature>,
    pub members: Vec<Member>,
}

pub struct Member {
    pub folder: PathBuf,
    /// The slice's rows in the run, and the same spots' rows in the folder.
    pub run_rows: Vec<usize>,
    own_rows: Vec<usize>,
}

impl Study {
    pub fn open(folders: &[PathBuf], spots: &Spots) -> Result<Self> {
        let (mut features, mut members) = (Vec::new(), Vec::new());
        members.resize_with(spots.samples.len(), || None);
        let rows_by_slice = spots.rows_by_slice();
        for folder in folders {
            let (own_features, own) = (slice::read_features(folder)?, per_spot::read_spots(folder)?);
            in_file(folder, || {
                check_features(&mut features, own_features, &folders[0])?;
                let sample = &own.samples[0];
                let slice = spots.samples.iter().position(|known| known == sample).with_context(|| {
                    format!("sample {sample:?} is not among those of the other inputs ({})", examples(&spots.samples))
                })?;
                let member = Member::new(folder, &own, spots, rows_by_slice[slice].clone())?;
                ensure!(members[slice].replace(member).is_none(), "sample {sample:?} is given twice");
                Ok(())
            })?;
        }
        let members = members.into_iter().zip(&spots.samples).map(|(member, sample)| {
            member.with_context(|| format!("no folder holds sample {sample:?}; give one for each slice"))
        });
        Ok(Self { features, members: members.collect::<Result<_>>()? })
    }
}

/// The first slice's features become `common`; every other's must equal them.
pub fn check_features(common: &mut Vec<Feature>, own: Vec<Feature>, first: &Path) -> Result<()> {
    ensure!(!own.is_empty(), "the slice has no counts yet; run fragment-count on it");
    ensure!(
        common.is_empty() || *common == own,
        "its features differ from those of {}; run fragment-count on every slice with the same --peaks",
        first.display()
    );
    *common = own;
    Ok(())
}

impl Member {
    fn new(folder: &Path, own: &Spots, spots: &Spots, run_rows: Vec<usize>) -> Result<Self> {
        let places: FxHashMap<&String, usize> = own.barcodes.iter().zip(0..).collect();
        let own_rows = run_rows.iter().map(|&row| {
            let barcode = &spots.barcodes[row];
            places.get(barcode).copied().with_context(|| {
                format!(
                    "it lacks barcode {barcode:?}; its own are {}; give files of the same run",
                    examples(&own.barcodes)
                )
            })
        });
        Ok(Self { folder: folder.to_owned(), own_rows: own_rows.collect::<Result<_>>()?, run_rows })
    }

    /// The counts of the run's spots, in its order.
    pub fn counts(&self) -> Result<Csr<u32>> {
        Ok(slice::read(&self.folder)?.counts.into_rows(&self.own_rows))
    }
}
