//! Domains from an embedding.

mod components;
mod fuzzy_graph;
mod leiden;
mod mixture;
mod numbering;
mod odds;
mod rebalance;
mod regions;
mod survey;
mod ward;

pub use components::components;
pub use fuzzy_graph::fuzzy_graph;
pub use leiden::{leiden, leiden_with_count};
pub use mixture::{Mixture, MixtureRules};
pub use numbering::number_by_labels;
pub use regions::{Prior, regions};
pub use survey::Survey;
pub use ward::ward;

/// How many clusters there are, given that they are numbered from 0.
pub fn cluster_count(clusters: &[u32]) -> usize {
    clusters.iter().max().map_or(0, |&last| last as usize + 1)
}
