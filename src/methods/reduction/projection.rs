//! New spots' components, by a saved model's loadings.

use anyhow::{Result, ensure};
use ndarray::{Array2, ArrayView1};

use super::Transform;
use super::pca::side_by_side;
use crate::core::Modality;
use crate::core::model::Projection;
use crate::numerics::dense::flat;
use crate::numerics::simd::Panels;
use crate::numerics::statistics::correlation;
use crate::numerics::tiled::TiledMatrix;

/// A slice must have counts in this share of the model's features, and its means must follow the model's this well.
/// Peaks of another genome overlap the model's by chance, and their heights are unrelated.
const LEAST_FOUND: f64 = 0.25;
const LEAST_CORRELATION: f64 = 0.2;

impl Projection {
    pub fn transform(&self) -> Transform {
        Transform::new(self.formula, self.features.len(), self.columns.clone(), self.weights.clone())
    }

    /// The components of spots that the transform has normalised.
    pub fn project(&self, matrix: &TiledMatrix) -> Array2<f32> {
        let width = self.loadings.ncols();
        let panels: Vec<_> =
            Panels::of(flat(&self.loadings), width).0.iter().map(|panel| matrix.times(panel)).collect();
        side_by_side(&panels, width) - ArrayView1::from(&self.means).dot(&self.loadings)
    }

    /// `sums` are one slice's normalised values, summed for each kept feature.
    pub fn check_fit(&self, sums: &[f64]) -> Result<()> {
        const REMEDY: &str = "it seems to be of another genome or assay than the model";
        let found = sums.iter().zip(&self.means).filter(|&(&sum, _)| sum > 0.0);
        let own: Vec<[f64; 2]> = found.map(|(sum, &mean)| [sum.ln(), f64::from(mean.max(1e-9)).ln()]).collect();
        let (all, modality) = (self.means.len(), Modality::of(&self.features));
        ensure!(
            own.len() as f64 >= LEAST_FOUND * all as f64,
            "it has counts in only {} of the model's {all} {modality}; {REMEDY}",
            own.len()
        );
        let correlation = correlation(own.iter().copied()).unwrap_or(1.0);
        ensure!(
            correlation >= LEAST_CORRELATION,
            "its {modality}' levels are unrelated to the model's (r = {correlation:.2}); {REMEDY}"
        );
        Ok(())
    }
}
