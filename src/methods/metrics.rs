//! Scores of an integration. One that is undefined comes with its reason.

mod agreement;
mod contingency;
mod transfer;

pub use agreement::clustering_scores;
pub use transfer::annotation_scores;
