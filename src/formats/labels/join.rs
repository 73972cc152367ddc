//! Lines up the rows of label files with the spots of a run.

use anyhow::{Result, bail, ensure};

use super::LabelRow;
use crate::core::{BarcodeIndex, Labels, Spots, examples};

pub struct Assigned<'a> {
    spots: &'a Spots,
    rows_by_slice: Vec<Vec<usize>>,
    barcodes_by_slice: Vec<BarcodeIndex>,
    labels: Vec<Option<String>>,
}

impl<'a> Assigned<'a> {
    pub fn new(spots: &'a Spots) -> Self {
        let rows_by_slice = spots.rows_by_slice();
        let index =
            |rows: &Vec<usize>| BarcodeIndex::new(&rows.iter().map(|&row| &spots.barcodes[row]).collect::<Vec<_>>());
        Self {
            spots,
            barcodes_by_slice: rows_by_slice.iter().map(index).collect(),
            rows_by_slice,
            labels: vec![None; spots.len()],
        }
    }

    pub fn labels(&self) -> Labels {
        Labels::from_names(&self.labels)
    }

    /// Adds one file's rows, which are all of `sample` if that is given.
    pub fn add(&mut self, sample: Option<&str>, entries: &[LabelRow]) -> Result<()> {
        let samples = &self.spots.samples;
        if let Some(sample) = sample {
            ensure!(
                samples.iter().any(|known| known == sample),
                "there is no sample {sample:?} among the spots' ({})",
                examples(samples)
            );
        }
        // One table for all slices may be given for each. Otherwise its own names for samples do not count.
        let is_selective = sample.is_none()
            || entries.iter().any(|entry| entry.sample.as_ref().is_some_and(|name| samples.contains(name)));
        let is_own = |entry: &&LabelRow| !is_selective || sample.is_none() || entry.sample.as_deref() == sample;
        let own: Vec<&LabelRow> = entries.iter().filter(is_own).collect();

        let mut matched = 0;
        for entry in &own {
            let at_line = entry.line.map_or(String::new(), |line| format!("line {line}: "));
            let row = match self.rows_of(sample.or(entry.sample.as_deref()), &entry.barcode)[..] {
                [] => continue,
                [row] => row,
                _ => bail!(
                    "{at_line}barcode {:?} is in several slices; add a `sample` column, or give the file as SAMPLE=FILE",
                    entry.barcode
                ),
            };
            matched += 1;
            match (&self.labels[row], &entry.label) {
                (Some(old), Some(new)) if old != new => {
                    bail!("{at_line}barcode {:?} is labelled both {old:?} and {new:?}; keep one", entry.barcode)
                }
                (None, label) => self.labels[row].clone_from(label),
                _ => {}
            }
        }
        let candidates =
            (0..self.spots.len()).filter(|&row| sample.is_none_or(|sample| self.spots.sample_of(row) == sample));
        ensure!(
            own.is_empty() || 2 * matched >= own.len().min(candidates.clone().count()),
            "only {matched} of its {} barcodes ({}) are among the spots' ({}, in samples {}); give the labels of these slices",
            own.len(),
            examples(own.iter().map(|entry| &entry.barcode)),
            examples(candidates.map(|row| &self.spots.barcodes[row])),
            examples(samples)
        );
        Ok(())
    }

    /// The rows that have this barcode, in one sample or in any.
    fn rows_of(&self, sample: Option<&str>, barcode: &str) -> Vec<usize> {
        let slices = (0..self.spots.samples.len())
            .filter(|&slice| sample.is_none_or(|sample| self.spots.samples[slice] == sample));
        slices
            .filter_map(|slice| {
                Some(self.rows_by_slice[slice][self.barcodes_by_slice[slice].find(barcode.as_bytes())? as usize])
            })
            .collect()
    }
}
