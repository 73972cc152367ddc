//! The slices' counts seen as one matrix, without copying them.

use rayon::prelude::*;

use crate::core::Csr;
use crate::numerics::dense::sum_in_order;
use crate::numerics::statistics::median;

/// Column sums are made in this many parts, whatever the number of threads.
const PARTS: usize = 16;

/// A spot's features and their counts.
pub type CountRow<'a> = (&'a [u32], &'a [u32]);

pub struct Stacked<'a> {
    pub columns: usize,
    pub rows: Vec<CountRow<'a>>,
}

impl<'a> Stacked<'a> {
    pub fn new(columns: usize, slices: impl IntoIterator<Item = &'a Csr<u32>>) -> Self {
        Self {
            columns,
            rows: slices.into_iter().flat_map(|counts| (0..counts.rows()).map(|row| counts.row(row))).collect(),
        }
    }

    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, u32)> {
        let (columns, counts) = self.rows[row];
        columns.iter().zip(counts).map(|(&column, &count)| (column as usize, count))
    }

    /// The median total of the rows that have counts.
    pub fn usual_total(&self) -> Option<f64> {
        let totals = self.rows.par_iter().map(|(_, counts)| counts.iter().copied().map(u64::from).sum::<u64>() as f64);
        median(totals.filter(|&total| total > 0.0).collect())
    }

    /// For each column, the sums of the `N` terms that `terms` makes of each of its non-zero (column, count).
    pub fn column_sums<const N: usize>(&self, terms: impl Fn(usize, u32) -> [f64; N] + Sync) -> Vec<[f64; N]> {
        let part_rows = self.rows.len().div_ceil(PARTS);
        let parts = (0..PARTS).into_par_iter().map(|part| {
            let mut sums = vec![[0.0; N]; self.columns];
            for row in part * part_rows..self.rows.len().min((part + 1) * part_rows) {
                for (column, count) in self.entries(row) {
                    sums[column].iter_mut().zip(terms(column, count)).for_each(|(sum, term)| *sum += term);
                }
            }
            sums.into_flattened()
        });
        sum_in_order(parts.collect()).as_chunks().0.to_vec()
    }
}
