//! From the slices' counts to a model's input: principal components, or normalised values.

mod expression;
mod loess;
mod pca;
mod per_slice;
mod stacked;
mod tfidf;

pub use expression::log_normalise;
pub use pca::Pca;
pub use per_slice::KeptFeatures;
pub use stacked::{Normalised, Stacked};
pub use tfidf::{PeakRules, Weighting, weigh_peaks};
