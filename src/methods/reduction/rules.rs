//! How counts are weighed and reduced, by their modality.

use anyhow::Result;

use super::expression::weigh_genes;
use super::tfidf::{PeakRules, weigh_peaks};
use super::{Pca, Stacked, Transform};
use crate::core::model::Weighting;
use crate::core::{Feature, Modality};
use crate::methods::features::are_tiles;
use crate::numerics::tiled::TiledMatrix;

const USUAL_SCALE: f64 = 1e4;

/// `tfidf-pca`'s flags of the same names say what these mean.
pub struct ReductionRules {
    pub min_share: f64,
    pub min_peaks: usize,
    pub pca_tiles: usize,
    pub binarize: bool,
    pub weighting: Weighting,
    pub scale: Option<f64>,
    pub standardise: bool,
    pub variable_genes: usize,
    pub components: usize,
    pub seed: u64,
}

impl ReductionRules {
    fn standardises(&self, features: &[Feature]) -> bool {
        self.standardise && Modality::of(features) == Modality::Genes
    }

    pub fn transform(&self, counts: &Stacked<'_>, features: &[Feature]) -> Transform {
        let Self { min_share, min_peaks, binarize, weighting, .. } = *self;
        // METHOD: far above a spot's real total, the logarithm would tell little but whether a gene was seen.
        let scale = self.scale.or_else(|| self.standardises(features).then(|| counts.usual_total())?);
        let scale = scale.unwrap_or(USUAL_SCALE) as f32;
        if Modality::of(features) == Modality::Genes {
            return weigh_genes(counts, self.variable_genes, scale);
        }
        // METHOD: most tiles that pass the share are background, whose noise would swamp the components.
        let are_tiles = are_tiles(features.iter().flat_map(|peak| &peak.interval).map(|peak| [peak.start, peak.end]));
        let most_peaks = if are_tiles { self.pca_tiles } else { usize::MAX };
        weigh_peaks(counts, &PeakRules { min_share, min_peaks, most_peaks, binarize, weighting, scale })
    }

    pub fn fit(&self, matrix: TiledMatrix, features: &[Feature]) -> Result<Pca> {
        match self.standardises(features) {
            true => Pca::fit_standardised(matrix, self.components, self.seed),
            false => Pca::fit(&matrix, self.components, self.seed),
        }
    }
}
