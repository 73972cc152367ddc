//! From the slices' counts to a model's input: principal components, or normalised values.

mod expression;
mod kept_spots;
mod loess;
mod pca;
mod per_slice;
mod projection;
mod rules;
mod stacked;
mod tfidf;
mod transform;

pub use expression::{log_normalised, weigh_genes};
pub use kept_spots::{Reduced, dropped_rows, spatialigns_fewest_features, usable};
pub use pca::{Pca, sample_stride};
pub use per_slice::KeptFeatures;
pub use rules::ReductionRules;
pub use stacked::Stacked;
pub use tfidf::{PeakRules, weigh_peaks};
pub use transform::Transform;

use crate::core::model::{Formula, Weighting};
