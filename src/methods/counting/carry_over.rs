//! Moves a matrix from a slice's own features to the common ones.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::peak_index::PeakIndex;
use crate::core::{Csr, Feature};

/// The common feature that each of a slice's own features adds to, if any.
///
/// METHOD: a peak goes to the common peak that it overlaps most, so no count is used twice.
/// After merging, that is the merged peak which contains it.
pub fn destinations(own: &[Feature], common: &[Feature]) -> Vec<Option<u32>> {
    let peaks = PeakIndex::new(common);
    let genes: FxHashMap<&str, u32> = common
        .iter()
        .zip(0..)
        .filter(|(gene, _)| gene.interval.is_none())
        .map(|(gene, column)| (gene.id.as_str(), column))
        .collect();
    let destination = |feature: &Feature| {
        let Some(own) = &feature.interval else { return genes.get(feature.id.as_str()).copied() };
        let overlapping = peaks.contig(&own.contig)?.overlapping(own.start, own.end);
        let best = overlapping
            .max_by_key(|peak| (peak.end.min(own.end) - peak.start.max(own.start), Reverse(peak.end - peak.start)));
        best.map(|peak| peak.column)
    };
    own.iter().map(destination).collect()
}

pub fn carry_over(counts: &Csr<u32>, destinations: &[Option<u32>], columns: usize) -> Csr<u32> {
    Csr::accumulate(counts.rows(), columns, |row, sums| {
        for (column, count) in counts.entries(row) {
            if let Some(destination) = destinations[column] {
                sums.add(destination as usize, count);
            }
        }
    })
}
