//! Where a slice's own features go among the common ones.

use std::cmp::Reverse;

use super::peak_index::PeakIndex;
use crate::core::{Feature, Modality, match_genes};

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
