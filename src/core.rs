//! The data types that every layer shares.

mod barcodes;
mod batch;
mod chain;
mod csr;
mod design;
mod dispatch;
mod domains;
mod feature;
mod findings;
mod gene;
mod gene_names;
mod graph;
mod interval;
mod labels;
pub mod model;
mod names;
mod score;
mod slice;
mod spots;
mod turns;
mod variable;

pub use barcodes::BarcodeIndex;
pub use batch::Batch;
pub use chain::Chain;
pub use csr::{Csr, RowAccumulator};
pub use design::{Design, Difference, Differences};
pub use dispatch::vectorised;
pub use domains::Domains;
pub use feature::{Feature, Modality, places_of_kept, reached};
pub use findings::{Enrichment, Link, Marker, Motif};
pub use gene::{Gene, GeneParts};
pub use gene_names::{GeneIndex, all_genes, match_genes};
pub use graph::Graph;
pub use interval::{Interval, check_contigs, contig_key, is_mitochondrion};
pub use labels::Labels;
pub use names::{distinct, made_unique};
pub use score::{Outcome, Score};
pub use slice::{CountRule, Slice};
pub use spots::{Position, Spots, positions_of};
pub use turns::in_turns;
pub use variable::{Variable, beside};

/// The first few of some names, quoted, for an error message.
pub fn examples<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 4;
    const LONGEST: usize = 60;
    let mut names = names.into_iter();
    let mut shown: Vec<String> = (names.by_ref().take(SHOWN))
        .map(|name| format!("{:?}", name.as_ref().chars().take(LONGEST).collect::<String>()))
        .collect();
    if names.next().is_some() {
        shown.push("...".to_owned());
    }
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}
