//! Moves a matrix from a slice's own features to the common ones.

use std::cmp::Reverse;

use super::peak_index::PeakIndex;
use crate::core::{Csr, Feature, Modality};
use crate::methods::features::match_genes;

/// The common feature that each of a slice's own features adds to, if any.
///
/// METHOD: a peak goes to the common peak that it overlaps most, so no count is used twice.
/// After merging, that is the merged peak which contains it.
pub fn destinations(own: &[Feature], common: &[Feature]) -> Vec<Option<u32>> {
    if Modality::of(own) == Modality::Genes {
        return match_genes(own, common);
    }
    if Modality::of(common) == Modality::Genes {
        return vec![None; own.len()];
    }
    let peaks = PeakIndex::new(common);
    let destination = |feature: &Feature| {
        let own = feature.interval.as_ref()?;
        let best = peaks
            .under(own)
            .max_by_key(|peak| (peak.end.min(own.end) - peak.start.max(own.start), Reverse(peak.end - peak.start)));
        best.map(|peak| peak.column)
    };
    own.iter().map(destination).collect()
}

/// Moves a slice's counts to the `columns` common features.
pub fn carry_over(counts: Csr<u32>, destinations: &[Option<u32>], columns: usize) -> Csr<u32> {
    if destinations.iter().zip(0..).all(|(&destination, column)| destination == Some(column)) {
        return Csr { columns, ..counts };
    }
    counts.regrouped(columns, |column| destinations[column])
}
