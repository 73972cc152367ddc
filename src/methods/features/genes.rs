//! The genes that slices have in common.

use rustc_hash::FxHashSet;

use crate::core::Feature;

/// The genes whose identifier every set has, once each, in the first set's order.
pub fn shared_genes(sets: &[Vec<Feature>]) -> Vec<Feature> {
    let Some((first, others)) = sets.split_first() else { return Vec::new() };
    let others: Vec<FxHashSet<&str>> =
        others.iter().map(|set| set.iter().map(|gene| gene.id.as_str()).collect()).collect();
    let mut seen = FxHashSet::default();
    let is_shared = |gene: &&Feature| others.iter().all(|set| set.contains(gene.id.as_str()));
    first.iter().filter(is_shared).filter(|gene| seen.insert(&gene.id)).cloned().collect()
}
