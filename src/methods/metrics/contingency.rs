//! How two groupings of the same spots overlap.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Contingency {
    /// The size of each (label, cluster) that occurs.
    pub cells: BTreeMap<(u32, u32), f64>,
    pub label_sizes: BTreeMap<u32, f64>,
    pub cluster_sizes: BTreeMap<u32, f64>,
    pub total: f64,
}

impl Contingency {
    pub fn of(pairs: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut table = Self::default();
        for pair in pairs {
            *table.cells.entry(pair).or_default() += 1.0;
        }
        for (&(label, cluster), size) in &table.cells {
            *table.label_sizes.entry(label).or_default() += size;
            *table.cluster_sizes.entry(cluster).or_default() += size;
            table.total += size;
        }
        table
    }
}
