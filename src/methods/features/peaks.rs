//! INSTINCT's union of the slices' peaks, in one sort: O(peaks log peaks).

use std::collections::BTreeMap;

use super::are_tiles;
use crate::core::{Interval, contig_key};

/// Up to this many slices, a shared peak is in all.
const FEW_SLICES: usize = 10;

pub struct MergeRules {
    /// A merged peak must be wider than this.
    pub min_width: u64,
    /// A merged peak must be narrower than this.
    pub max_width: u64,
    /// A merged peak is shared if this many slices have a peak inside it.
    pub min_slices: usize,
}

impl MergeRules {
    /// METHOD: every slice misses some true peaks, so few are in all of very many slices.
    pub fn usual_min_slices(slices: usize) -> usize {
        (4 * slices).div_ceil(5).max(FEW_SLICES).min(slices)
    }
}

/// One slice's peaks in little memory: by contig's key, its spelling and the sorted starts and ends.
#[derive(Default)]
pub struct PeakSet(BTreeMap<String, (String, Vec<[u64; 2]>)>);

impl PeakSet {
    pub fn new<'a>(peaks: impl Iterator<Item = &'a Interval>) -> Self {
        let mut contigs = BTreeMap::<&str, (String, Vec<[u64; 2]>)>::new();
        for Interval { contig, start, end } in peaks {
            contigs.entry(contig_key(contig)).or_insert_with(|| (contig.clone(), Vec::new())).1.push([*start, *end]);
        }
        for (_, bounds) in contigs.values_mut() {
            bounds.sort();
            bounds.dedup();
        }
        Self(contigs.into_iter().map(|(key, own)| (key.to_owned(), own)).collect())
    }

    /// Whether one of its peaks starts within an interval.
    pub fn has(&self, interval: &Interval) -> bool {
        let own = self.on(contig_key(&interval.contig));
        own.get(own.partition_point(|peak| peak[0] < interval.start)).is_some_and(|peak| peak[0] < interval.end)
    }

    fn on(&self, key: &str) -> &[[u64; 2]] {
        self.0.get(key).map_or(&[], |(_, bounds)| bounds)
    }
}

#[derive(Default)]
pub struct Merged {
    /// Sorted, with contigs spelled as they first occur, and each with whether it is shared.
    pub peaks: Vec<(Interval, bool)>,
    /// The merged peaks that were left out.
    pub of_other_widths: usize,
}

/// Joins peaks that overlap or touch.
pub fn merge_peaks(sets: &[&PeakSet], rules: &MergeRules) -> Merged {
    let spellings: BTreeMap<&String, &String> =
        sets.iter().rev().flat_map(|set| &set.0).map(|(key, (spelling, _))| (key, spelling)).collect();
    // METHOD: as in INSTINCT, slices that already share one peak set keep it as it is.
    let are_equal = spellings.keys().all(|key| sets.iter().all(|set| set.on(key) == sets[0].on(key)));
    // METHOD: tiles of one grid touch by design, so only the same tile is joined.
    let are_tiles =
        !are_equal && are_tiles(sets.iter().flat_map(|set| set.0.values()).flat_map(|(_, bounds)| bounds).copied());
    let mut merged = Merged::default();
    for (key, contig) in spellings {
        let peak = |[start, end]: [u64; 2]| Interval { contig: contig.clone(), start, end };
        if are_equal {
            merged.peaks.extend(sets[0].on(key).iter().map(|&bounds| (peak(bounds), true)));
            continue;
        }
        for ([start, end], slices) in join(sets.iter().map(|set| set.on(key)), u64::from(are_tiles)) {
            if are_tiles || (rules.min_width < end - start && end - start < rules.max_width) {
                merged.peaks.push((peak([start, end]), slices >= rules.min_slices));
            } else {
                merged.of_other_widths += 1;
            }
        }
    }
    merged.peaks.sort();
    merged
}

/// One contig's joined peaks, each with the number of slices in it. They must share `overlap` bases to be joined.
fn join<'a>(sets: impl ExactSizeIterator<Item = &'a [[u64; 2]]>, overlap: u64) -> Vec<([u64; 2], usize)> {
    // The number of joined peaks when each slice last contributed.
    let mut last_supported = vec![0; sets.len()];
    let mut pooled: Vec<_> =
        sets.enumerate().flat_map(|(slice, set)| set.iter().map(move |&peak| (peak, slice))).collect();
    pooled.sort();
    let mut joined: Vec<([u64; 2], usize)> = Vec::new();
    for (peak, slice) in pooled {
        match joined.last_mut() {
            Some(([_, end], _)) if peak[0] + overlap <= *end => *end = peak[1].max(*end),
            _ => joined.push((peak, 0)),
        }
        let count = joined.len();
        joined[count - 1].1 += usize::from(std::mem::replace(&mut last_supported[slice], count) != count);
    }
    joined
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numerics::random::stream;

    #[test]
    fn merged_peaks_are_the_covered_stretches_and_shared_where_every_slice_supports_them() {
        let peak = |start, end| Interval { contig: "chr1".to_owned(), start, end };
        for case in 0..200 {
            let random = &mut stream(2, case);
            let mut any_peak = |_| {
                let start = random.random_range(0..300);
                peak(start, start + random.random_range(1..30))
            };
            let sets: Vec<Vec<Interval>> =
                (0..2 + case % 2).map(|_| (0..2 + case % 13).map(&mut any_peak).collect()).collect();
            let covered: Vec<u64> = (0..330)
                .filter(|base| sets.concat().iter().any(|peak| (peak.start..peak.end).contains(base)))
                .collect();
            let stretches =
                covered.chunk_by(|a, b| a + 1 == *b).map(|bases| peak(bases[0], bases[bases.len() - 1] + 1));
            let supported = |stretch: &Interval| {
                sets.iter().all(|set| set.iter().any(|peak| (stretch.start..stretch.end).contains(&peak.start)))
            };
            let stretches = stretches.filter(|stretch| (21..60).contains(&stretch.width()));
            let expected: Vec<_> = stretches.map(|stretch| (stretch.clone(), supported(&stretch))).collect();
            let sets: Vec<PeakSet> = sets.iter().map(|set| PeakSet::new(set.iter())).collect();
            let rules = MergeRules { min_width: 20, max_width: 60, min_slices: sets.len() };
            assert_eq!(merge_peaks(&sets.iter().collect::<Vec<_>>(), &rules).peaks, expected);
        }
    }
}
