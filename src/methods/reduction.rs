//! From the slices' counts to a model's input: principal components, or normalised values.

mod expression;
mod loess;
mod pca;
mod per_slice;
mod projection;
mod stacked;
mod tfidf;
mod transform;

pub use expression::{log_normalised, weigh_genes};
pub use pca::{Pca, sample_stride};
pub use per_slice::KeptFeatures;
pub use stacked::Stacked;
pub use tfidf::{PeakRules, weigh_peaks};
pub use transform::Transform;

use crate::core::model::{Formula, Weighting};
