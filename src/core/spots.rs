//! The rows of every per-spot table.

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

/// x, then y, in the input's unit.
pub type Position = [f64; 2];

/// A spot has a position if both its coordinates are finite.
pub fn positions_of(x: &[f64], y: &[f64]) -> Vec<Option<Position>> {
    x.iter().zip(y).map(|(&x, &y)| (x.is_finite() && y.is_finite()).then_some([x, y])).collect()
}

/// Spots of one or more slices. A spot is identified by its sample and its barcode.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spots {
    /// The slices' names, in order of first appearance.
    pub samples: Vec<String>,
    /// Each spot's index into `samples`.
    pub slice: Vec<u32>,
    pub barcodes: Vec<String>,
    pub positions: Vec<Option<Position>>,
}

impl Spots {
    pub fn of_sample(sample: &str, barcodes: Vec<String>, positions: Vec<Option<Position>>) -> Self {
        Self { samples: vec![sample.to_owned()], slice: vec![0; barcodes.len()], barcodes, positions }
    }

    pub fn len(&self) -> usize {
        self.barcodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.barcodes.is_empty()
    }

    pub fn sample_of(&self, row: usize) -> &str {
        &self.samples[self.slice[row] as usize]
    }

    pub fn push(&mut self, sample: &str, barcode: &str, position: Option<Position>) {
        let slice = self.samples.iter().rposition(|known| known == sample).unwrap_or_else(|| {
            self.samples.push(sample.to_owned());
            self.samples.len() - 1
        });
        self.slice.push(slice as u32);
        self.barcodes.push(barcode.to_owned());
        self.positions.push(position);
    }

    /// Appends some rows of `other`.
    pub fn extend_from(&mut self, other: &Self, rows: impl IntoIterator<Item = usize>) {
        for row in rows {
            self.push(other.sample_of(row), &other.barcodes[row], other.positions[row]);
        }
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::default();
        selected.extend_from(self, rows);
        selected
    }

    /// The row numbers of each slice.
    pub fn rows_by_slice(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.samples.len()];
        for (row, &slice) in self.slice.iter().enumerate() {
            rows[slice as usize].push(row);
        }
        rows
    }

    pub fn check_unique(&self) -> Result<()> {
        let mut seen = FxHashSet::with_capacity_and_hasher(self.len(), Default::default());
        for (row, barcode) in self.barcodes.iter().enumerate() {
            if !seen.insert((self.slice[row], barcode)) {
                bail!(
                    "barcode {barcode:?} occurs twice in sample {:?}; give each slice a sample of its own, with each barcode once",
                    self.sample_of(row)
                );
            }
        }
        Ok(())
    }
}
