//! What each method gives.

use ndarray::Array2;

use crate::core::Spots;
use crate::formats::tables::Columns;
use crate::formats::tables::weights::Arrays;

pub struct Trained {
    pub spots: Spots,
    pub embedding: Array2<f32>,
    pub losses: Columns,
    pub weights: Arrays,
}
