//! Several slices' folders, joined to the rows of a run by sample and barcode.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::features::FeatureTable;
use super::{Kind, quality, slice};
use crate::core::{
    BarcodeIndex, Batch, Csr, Feature, Modality, Spots, all_genes, examples, match_genes, places_of_kept, reached,
};
use crate::formats::in_file;

/// Folders of the run's slices, in the run's order.
pub struct Study {
    pub members: Vec<Member>,
    /// Adjusted values or scores, not counts.
    pub holds_values: bool,
}

pub struct Member {
    pub folder: PathBuf,
    pub slice: usize,
    pub features: Arc<Vec<Feature>>,
    /// For each of them, whether the slice measured it. If not, its zeros say nothing.
    pub measured: Vec<bool>,
    /// Where each of the folder's own columns goes, if its features are not the study's.
    destinations: Option<Vec<Option<u32>>>,
    /// The slice's rows in the run, ascending, and the same spots' rows in the folder.
    pub run_rows: Vec<usize>,
    own_rows: Vec<usize>,
    own_spots: usize,
}

impl Study {
    /// Every slice must have a folder with all its spots, and all the same features.
    pub fn open(folders: &[PathBuf], spots: &Spots) -> Result<Self> {
        let study = Self::open_some(folders, spots)?;
        for (slice, rows) in spots.rows_by_slice().into_iter().enumerate() {
            let member = study.members.iter().find(|member| member.slice == slice);
            let member = member.with_context(|| {
                format!("no folder holds sample {:?}; give one for each slice", spots.samples[slice])
            })?;
            if let Some((&row, _)) = rows.iter().zip(0..).find(|&(row, place)| member.run_rows.get(place) != Some(row))
            {
                anyhow::bail!(
                    "{}: it lacks barcode {:?}; give files of the same run",
                    member.folder.display(),
                    spots.barcodes[row]
                );
            }
        }
        study.features().map(drop).map(|()| study)
    }

    /// Slices may be left out, and a folder may lack some of its slice's spots.
    pub fn open_some(folders: &[PathBuf], spots: &Spots) -> Result<Self> {
        let (features, rows_by_slice) = (slice::read_features_of_each(folders)?, spots.rows_by_slice());
        let open = |(folder, features): (&PathBuf, _)| Member::open(folder, features, spots, &rows_by_slice);
        let (mut members, mut kinds) = (Vec::<Member>::new(), Vec::new());
        for opened in folders.par_iter().zip(features).map(open).collect::<Vec<_>>() {
            let (member, kind) = opened?;
            let (name, sample) = (member.folder.display(), &spots.samples[member.slice]);
            ensure!(
                members.iter().all(|other| other.slice != member.slice),
                "{name}: sample {sample:?} is given twice"
            );
            ensure!(kinds.iter().all(|&other| other == kind), "{name}: give either counts or values for all slices");
            kinds.push(kind);
            members.push(member);
        }
        members.sort_by_key(|member| member.slice);
        let mut study = Self { members, holds_values: kinds.first() == Some(&Kind::Values) };
        if !study.holds_values && study.features().is_err() {
            study.unite_genes();
        }
        Ok(study)
    }

    /// Paired RNA comes straight from import-slice, so its genes may differ between slices.
    fn unite_genes(&mut self) {
        let sets: Vec<&[Feature]> = self.members.iter().map(|member| member.features.as_slice()).collect();
        if sets.iter().any(|set| Modality::of(set) == Modality::Peaks) {
            return;
        }
        let genes = Arc::new(all_genes(&sets));
        let destinations: Vec<_> = sets.par_iter().map(|set| match_genes(set, &genes)).collect();
        self.members.iter_mut().zip(destinations).for_each(|(member, own)| member.move_to(genes.clone(), &own));
    }

    /// Counts on only the features that every slice measured, for what compares spots across slices.
    pub fn narrowed_to_measured(mut self) -> Result<Self> {
        let features = self.features()?;
        let is_measured = |column: usize| self.members.iter().all(|member| member.measured[column]);
        let is_kept: Vec<bool> = (0..features.len()).map(is_measured).collect();
        // Among many slices' own peaks, none may be in all.
        if self.holds_values || is_kept.iter().all(|&own| own == is_kept[0]) {
            return Ok(self);
        }
        let kept = features.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept).map(|(feature, _)| feature.clone());
        let (kept, places) = (Arc::new(kept.collect::<Vec<_>>()), places_of_kept(&is_kept));
        self.members.iter_mut().for_each(|member| member.move_to(kept.clone(), &places));
        Ok(self)
    }

    /// The features, if all slices have the same.
    pub fn features(&self) -> Result<&[Feature]> {
        let first = &self.members[0];
        for member in self.members.iter().filter(|member| !Arc::ptr_eq(&member.features, &first.features)) {
            in_file(&member.folder, || check_features(&first.features, &member.features, &first.folder))?;
        }
        Ok(&first.features)
    }

    /// Shows `visit` the counts or values block by block, with each row's number in the run.
    pub fn visit(&self, mut visit: impl FnMut(&[usize], &Csr<f32>) -> Result<()>) -> Result<()> {
        self.members.iter().try_for_each(|member| member.visit(&mut visit))
    }

    /// The same in blocks of at least `entries`, but for the last.
    pub fn visit_batches(
        &self,
        entries: usize,
        mut visit: impl FnMut(&[usize], &Csr<f32>) -> Result<()>,
    ) -> Result<()> {
        let mut batch = Batch::new(self.members[0].features.len(), entries);
        self.visit(|rows, block| batch.add(rows, block, &mut visit))?;
        batch.flush(visit)
    }

    /// The run's rows in the order of [`Self::visit`].
    pub fn visiting_order(&self) -> Vec<usize> {
        self.members.iter().flat_map(|member| member.run_row_of_own().into_iter().flatten()).collect()
    }

    /// The quality measures that any slice has, for each of the run's `spots`.
    pub fn measures(&self, spots: usize) -> Result<Vec<(String, Vec<Option<f64>>)>> {
        let mut all: Vec<(String, Vec<Option<f64>>)> = Vec::new();
        for member in &self.members {
            for (name, values) in quality::read_measures(&member.folder)?
                .into_iter()
                .filter(|(_, values)| values.iter().any(Option::is_some))
            {
                ensure!(
                    values.len() == member.own_spots,
                    "{}: its qc.parquet does not have a row per spot",
                    member.folder.display()
                );
                let place = all.iter().position(|known| known.0 == name).unwrap_or_else(|| {
                    all.push((name, vec![None; spots]));
                    all.len() - 1
                });
                member.run_rows.iter().zip(&member.own_rows).for_each(|(&row, &own)| all[place].1[row] = values[own]);
            }
        }
        Ok(all)
    }
}

pub fn check_features(common: &[Feature], own: &[Feature], first: &Path) -> Result<()> {
    ensure!(!own.is_empty(), "the slice has no counts yet; run fragment-count on it");
    ensure!(
        std::ptr::eq(common, own) || common == own,
        "its features differ from those of {}; run fragment-count on every slice with the same --peaks",
        first.display()
    );
    Ok(())
}

impl Member {
    fn open(
        folder: &Path,
        FeatureTable { features, measured, .. }: FeatureTable,
        spots: &Spots,
        rows_by_slice: &[Vec<usize>],
    ) -> Result<(Self, Kind)> {
        let (own, kind) = (slice::read_own_spots(folder)?, slice::kind_of(folder)?);
        in_file(folder, || {
            check_features(&features, &features, folder)?;
            let sample = &own.samples[0];
            let slice = (spots.samples.iter().position(|known| known == sample)).with_context(|| {
                format!("sample {sample:?} is not among those of the other inputs ({})", examples(&spots.samples))
            })?;
            let (index, rows) = (LazyCell::new(|| BarcodeIndex::new(&own.barcodes)), &rows_by_slice[slice]);
            // The rows are usually the same, and then need no index.
            let found = rows.iter().enumerate().filter_map(|(place, &row)| match &spots.barcodes[row] {
                barcode if own.barcodes.get(place) == Some(barcode) => Some((row, place)),
                barcode => Some((row, index.find(barcode.as_bytes())? as usize)),
            });
            let (run_rows, own_rows): (Vec<usize>, Vec<usize>) = found.unzip();
            ensure!(
                2 * run_rows.len() > rows.len(),
                "it has only {} of the slice's {} barcodes ({}); its own are {}; give files of the same spots",
                run_rows.len(),
                rows.len(),
                examples(rows.iter().map(|&row| &spots.barcodes[row])),
                examples(&own.barcodes)
            );
            let (folder, own_spots) = (folder.to_owned(), own.len());
            Ok((Self { folder, slice, features, measured, destinations: None, run_rows, own_rows, own_spots }, kind))
        })
    }

    /// Makes its counts come on other features. `places` has a place there for each of its present ones.
    fn move_to(&mut self, features: Arc<Vec<Feature>>, places: &[Option<u32>]) {
        let of_measured: Vec<_> =
            places.iter().zip(&self.measured).map(|(place, &own)| place.filter(|_| own)).collect();
        let further = |earlier: Vec<Option<u32>>| earlier.into_iter().map(|own| places[own? as usize]).collect();
        self.destinations = Some(self.destinations.take().map_or_else(|| places.to_vec(), further));
        (self.measured, self.features) = (reached(&of_measured, features.len()), features);
    }

    fn own_columns(&self) -> usize {
        self.destinations.as_ref().map_or(self.features.len(), Vec::len)
    }

    fn moved(&self, counts: Csr<u32>) -> Csr<u32> {
        match &self.destinations {
            Some(destinations) => counts.moved(destinations, self.features.len()),
            None => counts,
        }
    }

    /// The counts of `run_rows`.
    pub fn counts(&self) -> Result<Csr<u32>> {
        Ok(self.moved(slice::read_counts(&self.folder, self.own_columns())?.0.into_rows(&self.own_rows)))
    }

    fn run_row_of_own(&self) -> Vec<Option<usize>> {
        let mut rows = vec![None; self.own_spots];
        self.own_rows.iter().zip(&self.run_rows).for_each(|(&own, &row)| rows[own] = Some(row));
        rows
    }

    pub fn visit(&self, mut visit: impl FnMut(&[usize], &Csr<f32>) -> Result<()>) -> Result<()> {
        let mut run_rows = self.run_row_of_own().into_iter();
        let of_counts = |counts| self.moved(counts).into_floats();
        slice::visit(&self.folder, self.own_columns(), of_counts, |block| {
            let rows = run_rows.by_ref().take(block.rows()).enumerate().filter_map(|(own, row)| Some((own, row?)));
            let (own, rows): (Vec<usize>, Vec<usize>) = rows.unzip();
            visit(&rows, &block.into_rows(&own))
        })
    }
}
