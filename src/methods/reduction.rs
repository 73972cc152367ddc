//! From the slices' counts to principal components.

mod expression;
mod loess;
mod pca;
mod stacked;
mod tfidf;

pub use expression::log_normalise;
pub use pca::Pca;
pub use stacked::{Normalised, Stacked};
pub use tfidf::{PeakRules, Weighting, weigh_peaks};
