//! Slices compared by their single spots.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::methods::quality::least_counts;
use crate::numerics::statistics::median;

/// No two real spots agree in so many counts and in their total.
const TELLING_COUNTS: usize = 24;

/// Of a spot's features and counts, if it has enough of them.
pub fn fingerprint((features, counts): (&[u32], &[u32]), total: u64) -> Option<u64> {
    Some(FxBuildHasher.hash_one((
        features.get(..TELLING_COUNTS)?,
        counts.get(..TELLING_COUNTS)?,
        features.len(),
        total,
    )))
}

/// Each slice of which over a tenth of the spots are an earlier one's, after that one: a crop, or an overlapping export.
pub fn sharing_spots(fingerprints: &[&[u64]]) -> Vec<[usize; 2]> {
    let (mut owners, mut pairs) = (FxHashMap::<u64, usize>::default(), Vec::new());
    for (slice, own) in fingerprints.iter().enumerate() {
        let mut shared = BTreeMap::<usize, usize>::new();
        let earlier = own.iter().map(|&spot| *owners.entry(spot).or_insert(slice)).filter(|&owner| owner != slice);
        earlier.for_each(|owner| *shared.entry(owner).or_default() += 1);
        let is_much = |&(owner, spots): &(usize, usize)| 10 * spots > own.len().min(fingerprints[owner].len());
        pairs.extend(shared.into_iter().find(is_much).map(|(owner, _)| [owner, slice]));
    }
    pairs
}

/// The slices whose median spot would be dead in the usual slice, each with both medians.
pub fn starved_slices(totals: &[&[f64]]) -> Vec<(usize, [f64; 2])> {
    let medians: Vec<f64> = totals.iter().map(|own| median(own.to_vec()).unwrap_or(0.0)).collect();
    let mut order: Vec<usize> = (0..medians.len()).collect();
    order.sort_by(|&a, &b| medians[a].total_cmp(&medians[b]));
    let usual = order[order.len() / 2];
    let least = least_counts(totals[usual]);
    (0..medians.len())
        .filter(|&slice| slice != usual && medians[slice] < least)
        .map(|slice| (slice, [medians[slice], medians[usual]]))
        .collect()
}
