//! What a saved model holds: the way from counts to components, from those to the embedding, and on to domains.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Domains, Feature, Labels};

/// With x a count, r its spot's total, c its peak's total and N the number of spots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weighting {
    /// ln(1 + scale (x / r) (N / c)), Signac's default
    Signac,
    /// (x / r) ln(1 + N / c)
    LogIdf,
    /// x ln(N / spots with the peak), each spot scaled to unit length
    UnitLength,
    /// ln(1 + scale x / r), with no inverse frequency
    LogOnly,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Formula {
    pub weighting: Weighting,
    pub binarize: bool,
    pub scale: f32,
    /// Whether a spot's total includes the features that are not kept, as it does for genes.
    pub totals_all: bool,
}

pub struct Projection {
    pub features: Vec<Feature>,
    /// Whether the counts that it was fitted on are of cut sites, and so about twice those of fragments.
    pub are_cut_sites: bool,
    pub formula: Formula,
    /// The features that are kept, ascending. The rest has an entry or a row for each of them.
    pub columns: Vec<usize>,
    pub weights: Vec<f32>,
    pub means: Vec<f32>,
    pub loadings: Array2<f32>,
}

/// What was learnt from the reference slices, and places any other.
pub struct Weave {
    /// Components by the embedding's dimensions.
    pub axes: Array2<f32>,
    /// One row: how much the tissue varies along each axis.
    pub variances: Array2<f32>,
    /// One row: the spots' mean components.
    pub origin: Array2<f32>,
    /// How many steps from a spot its smoothing reaches on average. At 0 space is ignored.
    pub reach: f64,
    /// The median squared length of a spot before lengths are evened out.
    pub usual_square: f32,
    /// One row: each axis's last factor, which is the share of it that is not noise.
    pub gains: Array2<f32>,
    /// The directions of conditions' effects, which are taken out of the components in turn.
    pub effects: Vec<Vec<f32>>,
}

/// The spots that give new ones their domains and labels.
pub struct Reference {
    pub embedding: Array2<f32>,
    pub domains: Domains,
    pub labels: Labels,
    /// The strength of the spatial prior that the domains were found with, if that is known.
    pub prior: Option<f64>,
}
