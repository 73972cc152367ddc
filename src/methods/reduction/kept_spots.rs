//! Which spots a reduction keeps, and why it drops the others.

use super::{Stacked, Transform};
use crate::core::Csr;

/// METHOD: spatiAlign asks for 20 genes, which would drop most cells of a targeted panel.
pub fn spatialigns_fewest_features(features: usize) -> usize {
    20.min(features / 20)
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

/// `detected` is each spot's number of features.
pub fn dropped_rows(detected: &[usize], fewest: usize, kept: &[usize]) -> Vec<(usize, &'static str)> {
    let reason = |row: usize| match detected[row] {
        0 => "no counts in the shared features",
        few if few < fewest => "fewer features than --min-features",
        _ => "no counts in the peaks that passed the filter",
    };
    let mut kept = kept.iter().peekable();
    (0..detected.len()).filter(|row| kept.next_if_eq(&row).is_none()).map(|row| (row, reason(row))).collect()
}
