//! Domains from an embedding.

mod components;
mod doubts;
mod fuzzy_graph;
mod leiden;
mod levels;
mod mixture;
mod numbering;
mod odds;
mod prior;
mod regions;
mod survey;
mod ward;

pub use components::components;
pub use doubts::{Doubt, doubts};
pub use fuzzy_graph::fuzzy_graph;
pub use leiden::{leiden, leiden_with_count};
pub use levels::coarser;
pub use mixture::{Mixture, MixtureRules};
pub use numbering::{number_by_labels, renumber_in_order};
pub use prior::Prior;
pub use regions::{Search, USUAL_STARTS};
pub use survey::Survey;
pub use ward::ward;

/// The starts of each of many small fits.
const QUICK_STARTS: usize = 6;

/// How many clusters there are, given that they are numbered from 0.
pub fn cluster_count(clusters: &[u32]) -> usize {
    clusters.iter().max().map_or(0, |&last| last as usize + 1)
}
