//! INSTINCT's union of the slices' peaks, in one sort: O(peaks log peaks).

use rustc_hash::FxHashMap;

use super::are_tiles;
use crate::core::{Interval, contig_key};

pub struct MergeRules {
    /// A merged peak must be wider than this.
    pub min_width: u64,
    /// A merged peak must be narrower than this.
    pub max_width: u64,
    /// How many slices must have a peak inside a merged peak.
    pub min_slices: usize,
}

/// Joins peaks that overlap or touch. The result is sorted, with contigs spelled as they first occur.
pub fn merge_peaks(sets: &[Vec<Interval>], rules: &MergeRules) -> Vec<Interval> {
    let mut spelling = FxHashMap::default();
    let mut sorted: Vec<Vec<(&str, u64, u64)>> = Vec::new();
    for set in sets {
        let respelled = set.iter().map(|peak| {
            (*spelling.entry(contig_key(&peak.contig)).or_insert(peak.contig.as_str()), peak.start, peak.end)
        });
        let mut set: Vec<_> = respelled.collect();
        set.sort();
        set.dedup();
        sorted.push(set);
    }
    let owned = |(contig, start, end): (&str, u64, u64)| Interval { contig: contig.to_owned(), start, end };
    // METHOD: as in INSTINCT, slices that already share one peak set keep it as it is.
    if sorted.windows(2).all(|pair| pair[0] == pair[1]) {
        return sorted.pop().unwrap_or_default().into_iter().map(owned).collect();
    }

    // METHOD: tiles of one grid touch by design, so only the same tile is joined.
    let gap = u64::from(are_tiles(sets.iter().flatten()));
    let mut pooled: Vec<_> =
        sorted.iter().enumerate().flat_map(|(slice, set)| set.iter().map(move |&peak| (peak, slice))).collect();
    pooled.sort();
    let mut merged: Vec<((&str, u64, u64), usize)> = Vec::new();
    // The number of merged peaks when each slice last contributed.
    let mut last_supported = vec![0; sets.len()];
    for (peak, slice) in pooled {
        match merged.last_mut() {
            Some(((contig, _, end), _)) if *contig == peak.0 && peak.1 + gap <= *end => *end = peak.2.max(*end),
            _ => merged.push((peak, 0)),
        }
        let count = merged.len();
        merged[count - 1].1 += usize::from(std::mem::replace(&mut last_supported[slice], count) != count);
    }
    let supported = merged.into_iter().filter(|&(_, slices)| slices >= rules.min_slices).map(|(peak, _)| owned(peak));
    supported.filter(|peak| gap > 0 || (rules.min_width < peak.width() && peak.width() < rules.max_width)).collect()
}
