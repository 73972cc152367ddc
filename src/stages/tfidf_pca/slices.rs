//! The slices to reduce, read whole or in part, and what is known of their spots.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tracing::{info, warn};

use super::Settings;
use super::comparison::{check_alike, set_aside_padding, warn_of_starved};
use super::screen::Screen;
use crate::core::{Batch, CountRule, Csr, Feature, Modality, Spots, places_of_kept};
use crate::formats::in_file;
use crate::formats::tables::features::FeatureTable;
use crate::formats::tables::slice;
use crate::formats::tables::study::check_features;
use crate::methods::evidence::{Totals, fingerprint};
use crate::numerics::random::is_sampled;

/// Slices are projected in batches of about this many counts.
const BATCH_ENTRIES: usize = 1 << 22;

/// The slices on the features that the embedding uses, with the counts of screened spots blanked.
pub struct Slices<'a> {
    pub folders: &'a [PathBuf],
    pub features: Vec<Feature>,
    pub spots: Spots,
    /// By slice and spot, why it was screened out.
    pub screened: Vec<Vec<Option<String>>>,
    pub are_cut_sites: Vec<bool>,
    /// The place among `features` of each of the folders' own.
    places: Vec<Option<u32>>,
}

/// What one reading of a slice gives.
struct Survey {
    sample: Csr<u32>,
    spot_totals: Vec<f64>,
    feature_totals: Vec<f64>,
    fingerprints: Vec<u64>,
    rule: Option<CountRule>,
}

impl Survey {
    fn of(folder: &Path, features: usize, stride: Option<usize>) -> Result<Self> {
        let (mut sample, mut spot_totals, mut feature_totals) = (Csr::new(features), Vec::new(), vec![0; features]);
        let mut fingerprints = Vec::new();
        let rule = slice::visit_counts(folder, features, |block| {
            let first = spot_totals.len();
            spot_totals.extend(
                (0..block.rows()).map(|row| block.row(row).1.iter().copied().map(u64::from).sum::<u64>() as f64),
            );
            block
                .indices
                .iter()
                .zip(&block.values)
                .for_each(|(&column, &count)| feature_totals[column as usize] += u64::from(count));
            fingerprints.extend(
                (0..block.rows()).filter_map(|row| fingerprint(block.row(row), spot_totals[first + row] as u64)),
            );
            let is_taken = |row: &usize| stride.is_some_and(|stride| is_sampled(first + row, stride));
            let rows: Vec<usize> = (0..block.rows()).filter(is_taken).collect();
            sample.append(&block.into_rows(&rows));
        })?;
        Ok(Self {
            sample,
            spot_totals,
            fingerprints,
            feature_totals: feature_totals.into_iter().map(|sum| sum as f64).collect(),
            rule,
        })
    }
}

impl<'a> Slices<'a> {
    /// Screens the spots and compares the slices. Also returns the counts of one spot in `stride`, to fit on.
    /// Without a stride the features are a model's, and all are kept.
    pub fn open(
        folders: &'a [PathBuf],
        settings: &Settings,
        screen: Screen,
        stride: impl FnOnce(usize) -> Option<usize>,
    ) -> Result<(Self, Vec<Csr<u32>>)> {
        let tables = slice::read_features_of_each(folders)?;
        let (spots, FeatureTable { features, shared, .. }) = (read_spots(folders, &tables)?, &tables[0]);
        let (stride, modality) = (stride(spots.len()), Modality::of(features));
        stride
            .filter(|&stride| stride > 1)
            .inspect(|stride| info!("fitting on one spot in {stride}; all are then projected"));
        let surveys: Vec<_> = folders.par_iter().map(|folder| Survey::of(folder, features.len(), stride)).collect();
        let surveys: Vec<Survey> = surveys.into_iter().collect::<Result<_>>()?;

        let totals_of = |(survey, table): (&Survey, &FeatureTable)| {
            let sums = (0..features.len())
                .map(|own| (shared[own] && table.measured[own]).then_some(survey.feature_totals[own]));
            Totals { spots: survey.spot_totals.len(), sums: sums.collect() }
        };
        let mut totals: Vec<Totals> = surveys.iter().zip(&tables).map(totals_of).collect();
        let is_matrix = |survey: &Survey| !matches!(survey.rule, Some(CountRule::Paired | CountRule::Overlap));
        let is_padded = set_aside_padding(
            &mut totals,
            &surveys.iter().map(is_matrix).collect::<Vec<_>>(),
            &spots.samples,
            modality,
        );
        let fingerprints: Vec<&[u64]> = surveys.iter().map(|survey| survey.fingerprints.as_slice()).collect();
        warn_of_starved(
            &surveys.iter().map(|survey| survey.spot_totals.as_slice()).collect::<Vec<_>>(),
            &spots.samples,
        );
        check_alike(&totals, &fingerprints, &spots.samples, modality, settings.trust)?;
        let is_used = |own: usize| stride.is_none() || (shared[own] && (settings.keep_padded || !is_padded[own]));
        let places = places_of_kept(&(0..features.len()).map(is_used).collect::<Vec<_>>());
        let features: Vec<Feature> =
            features.iter().zip(&places).filter(|(_, place)| place.is_some()).map(|(own, _)| own.clone()).collect();
        ensure!(!features.is_empty(), "none of the {modality} is shared and measured in every slice");

        let screened =
            folders.iter().zip(&surveys).map(|(folder, survey)| screen.of_slice(folder, &survey.spot_totals));
        let screened = screened.collect::<Result<Vec<_>>>()?;
        screen.warn_of_idle_bounds(&spots.samples, &screened);
        let slices = Self {
            folders,
            features,
            spots,
            screened: screened.into_iter().map(|own| own.reasons).collect(),
            are_cut_sites: surveys.iter().map(|survey| survey.rule == Some(CountRule::Insertion)).collect(),
            places,
        };
        let of_slice = |(slice, survey): (usize, Survey)| {
            let rows =
                (0..survey.spot_totals.len()).filter(|&row| stride.is_some_and(|stride| is_sampled(row, stride)));
            slices.usable(slice, rows, survey.sample)
        };
        let sample = surveys.into_iter().enumerate().map(of_slice).collect();
        Ok((slices, sample))
    }

    /// `counts` are those of these rows of a slice's folder.
    fn usable(&self, slice: usize, rows: impl Iterator<Item = usize>, mut counts: Csr<u32>) -> Csr<u32> {
        let screened = rows.enumerate().filter(|&(_, row)| self.screened[slice][row].is_some());
        counts.blank_rows(&screened.map(|(place, _)| place).collect::<Vec<_>>());
        counts.moved(&self.places, self.features.len())
    }

    /// Shows `visit` one slice's counts in batches.
    pub fn visit_batches(&self, slice: usize, mut visit: impl FnMut(&Csr<u32>)) -> Result<()> {
        let (mut batch, mut first) = (Batch::new(self.features.len(), BATCH_ENTRIES), 0);
        let mut visit = |_: &[usize], counts: &Csr<u32>| {
            visit(counts);
            Ok::<_, Infallible>(())
        };
        slice::visit_counts(&self.folders[slice], self.places.len(), |block| {
            let rows = first..first + block.rows();
            first = rows.end;
            let Ok(()) = batch.add(&[], &self.usable(slice, rows, block), &mut visit);
        })?;
        let Ok(()) = batch.flush(visit);
        Ok(())
    }
}

fn read_spots(folders: &[PathBuf], tables: &[FeatureTable]) -> Result<Spots> {
    let mut spots = Spots::default();
    let open = |(path, own): (&PathBuf, &FeatureTable)| {
        in_file(path, || check_features(&tables[0].features, &own.features, &folders[0]))?;
        slice::read_own_spots(path)
    };
    for (path, own) in folders.iter().zip(folders.par_iter().zip(tables).map(open).collect::<Vec<_>>()) {
        let (own, name) = (own?, path.display());
        ensure!(
            !spots.samples.contains(&own.samples[0]),
            "{name}: sample {:?} is given twice; give each slice its own name",
            own.samples[0]
        );
        spots.extend_from(&own, 0..own.len());
    }
    Ok(spots)
}

pub fn warn_of_cut_sites(first: &Path, second: &Path) {
    warn!(
        "of {} and {}, only one holds cut sites; that difference will act as a batch effect",
        first.display(),
        second.display()
    );
}
