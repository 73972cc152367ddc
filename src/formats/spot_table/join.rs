//! Finds the spots of a run that another tool's rows are about.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::core::{BarcodeIndex, Spots};

/// From a tagged barcode, and its slice's name and number, to the bare barcode.
type Spelling = for<'a> fn(&'a str, &str, usize) -> Option<&'a str>;

/// How tools tag barcodes when they stack slices.
const SPELLINGS: [Spelling; 6] = [
    |barcode, _, _| Some(barcode),
    |barcode, sample, _| barcode.strip_prefix(sample)?.strip_prefix(['_', '#', ':', '-']),
    |barcode, sample, _| barcode.strip_suffix(sample)?.strip_suffix(['-', '_']),
    // anndata counts from 0; Cell Ranger and Seurat from 1.
    |barcode, _, slice| {
        barcode.rsplit_once('-').filter(|(_, number)| number.parse() == Ok(slice)).map(|(bare, _)| bare)
    },
    |barcode, _, slice| {
        barcode.rsplit_once('-').filter(|(_, number)| number.parse() == Ok(slice + 1)).map(|(bare, _)| bare)
    },
    |barcode, _, slice| {
        barcode.rsplit_once('_').filter(|(_, number)| number.parse() == Ok(slice + 1)).map(|(bare, _)| bare)
    },
];
const FROM_ZERO: usize = 3;
const FROM_ONE: usize = 4;
const PROBED_ROWS: usize = 200;

/// What a table calls its rows.
pub struct SpotNames {
    pub samples: Option<Vec<String>>,
    pub barcodes: Vec<String>,
}

impl SpotNames {
    pub fn describe(&self, row: usize) -> String {
        self.samples
            .as_ref()
            .map_or(self.barcodes[row].clone(), |samples| format!("{} {}", samples[row], self.barcodes[row]))
    }

    /// As the spots of a run, with bare barcodes if every one is tagged with its sample's name.
    pub fn to_spots(&self, unnamed_sample: &str) -> Spots {
        let sample = |row: usize| self.samples.as_ref().map_or(unnamed_sample, |samples| &samples[row]);
        let rows = 0..self.barcodes.len();
        let spelled = |spelling: usize| {
            rows.clone().map(|row| SPELLINGS[spelling](&self.barcodes[row], sample(row), 0)).collect::<Option<Vec<_>>>()
        };
        let mut spots = Spots::default();
        let barcodes = [1, 2, 0].into_iter().find_map(spelled).unwrap_or_default();
        barcodes.into_iter().enumerate().for_each(|(row, barcode)| spots.push(sample(row), barcode, None));
        spots
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Spot(usize),
    /// Several slices have the barcode, and the table does not say which is meant.
    Ambiguous,
    /// The row belongs to a slice that was not asked for.
    Elsewhere,
    None,
}

pub struct SpotFinder<'a> {
    pub spots: &'a Spots,
    rows_by_slice: Vec<Vec<usize>>,
    barcodes_by_slice: Vec<BarcodeIndex>,
    /// By their names as they are, and in lower case.
    slices: FxHashMap<String, usize>,
}

impl<'a> SpotFinder<'a> {
    pub fn new(spots: &'a Spots) -> Self {
        let rows_by_slice = spots.rows_by_slice();
        let index =
            |rows: &Vec<usize>| BarcodeIndex::new(&rows.iter().map(|&row| &spots.barcodes[row]).collect::<Vec<_>>());
        let named = || spots.samples.iter().cloned().zip(0..spots.samples.len());
        let slices = named().rev().map(|(name, slice)| (name.to_ascii_lowercase(), slice)).chain(named()).collect();
        Self { spots, barcodes_by_slice: rows_by_slice.par_iter().map(index).collect(), rows_by_slice, slices }
    }

    /// The slice of this name, in any case.
    pub fn slice_named(&self, name: &str) -> Option<usize> {
        self.slices.get(name).or_else(|| self.slices.get(&name.to_ascii_lowercase())).copied()
    }

    /// The rows of one slice, or of all.
    pub fn rows_in(&self, only: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        only.map_or(&self.rows_by_slice[..], |slice| &self.rows_by_slice[slice..=slice]).iter().flatten().copied()
    }

    /// Whether any of the table's names for samples is one of ours. If none is, they are ignored.
    pub fn knows_samples_of(&self, names: &SpotNames) -> bool {
        names.samples.iter().flatten().any(|name| self.slice_named(name).is_some())
    }

    /// Each row's spot, in the slice `only` if that is given.
    pub fn find(&self, names: &SpotNames, only: Option<usize>) -> Vec<Match> {
        let samples = names.samples.as_ref().filter(|_| self.knows_samples_of(names));
        let find = |spelling: usize, row: usize, only: Option<usize>| {
            let slices = match (samples.map(|samples| self.slice_named(&samples[row])), only) {
                (Some(named), Some(only)) if named != Some(only) => return Match::Elsewhere,
                (Some(None), None) => return Match::None,
                (Some(Some(slice)), _) | (_, Some(slice)) => slice..slice + 1,
                (None, None) => 0..self.spots.samples.len(),
            };
            let mut found = slices.filter_map(|slice| {
                let barcode = SPELLINGS[spelling](&names.barcodes[row], &self.spots.samples[slice], slice)?;
                Some(self.rows_by_slice[slice][self.barcodes_by_slice[slice].find(barcode.as_bytes())? as usize])
            });
            found
                .next()
                .map_or(Match::None, |spot| if found.next().is_some() { Match::Ambiguous } else { Match::Spot(spot) })
        };
        let rows = 0..names.barcodes.len();
        let probes = rows.clone().step_by(rows.len().div_ceil(PROBED_ROWS).max(1));
        // Where the number alone names the slice, only the first or the last tells from where it counts.
        let occurs =
            |spelling: usize, slice| names.barcodes.iter().any(|own| SPELLINGS[spelling](own, "", slice).is_some());
        let best = |only: Option<usize>| {
            let is_plausible = |&spelling: &usize| match spelling {
                _ if samples.is_some() || only.is_some() => true,
                FROM_ZERO => occurs(spelling, 0),
                FROM_ONE => occurs(spelling, self.spots.samples.len() - 1),
                _ => true,
            };
            let misses = |spelling| probes.clone().filter(|&row| find(spelling, row, only) == Match::None).count();
            (0..SPELLINGS.len())
                .filter(is_plausible)
                .map(|spelling| (misses(spelling), spelling))
                .min()
                .unwrap_or_default()
        };
        let (misses, spelling) = best(only);
        // A table of all slices, given for one: its `AAC-1` is not every slice's `AAC`.
        let stacked = only.filter(|_| samples.is_none() && misses > 0).map(|slice| (slice, best(None)));
        let stacked = stacked.filter(|&(_, all)| all.0 < misses && all.1 > 0);
        let of_row = |row: usize| match stacked {
            Some((slice, (_, tagged))) => SPELLINGS[tagged](&names.barcodes[row], &self.spots.samples[slice], slice)
                .map_or(Match::Elsewhere, |_| find(tagged, row, only)),
            None => find(spelling, row, only),
        };
        rows.into_par_iter().map(of_row).collect()
    }

    /// Whether the rows are the spots in order, and that order could not be another order of the slices.
    pub fn is_in_order(&self, names: &SpotNames) -> bool {
        let lists: Vec<Vec<&String>> =
            self.rows_by_slice.iter().map(|rows| rows.iter().map(|&row| &self.spots.barcodes[row]).collect()).collect();
        names.barcodes == self.spots.barcodes
            && lists.iter().enumerate().all(|(slice, list)| !lists[..slice].contains(list))
    }
}
