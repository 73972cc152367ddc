//! `model.safetensors`, and its parts that `tfidf-pca` and `train` write.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Kind;
use super::weights::Arrays;
use crate::core::Feature;
use crate::core::model::{Projection, Reference, Weave};
use crate::formats::in_file;

pub trait Part: Sized {
    /// The kind of file that holds this part alone.
    const ALONE: Kind;

    fn add_to(&self, arrays: &mut Arrays) -> Result<()>;
    fn from_arrays(arrays: &Arrays) -> Result<Self>;

    fn arrays(&self) -> Result<Arrays> {
        let mut arrays = Arrays::default();
        self.add_to(&mut arrays).map(|()| arrays)
    }

    fn read(path: &Path) -> Result<Self> {
        in_file(path, || Self::from_arrays(&Arrays::read(path, &[Kind::Model, Self::ALONE])?))
    }
}

pub fn read_features(path: &Path) -> Result<Vec<Feature>> {
    Projection::read(path).map(|projection| projection.features)
}

impl Part for Projection {
    const ALONE: Kind = Kind::Projection;

    fn add_to(&self, arrays: &mut Arrays) -> Result<()> {
        arrays.add_matrix("loadings", &self.loadings);
        arrays.add("feature_weights", &[1, self.weights.len()], &self.weights);
        arrays.add("feature_means", &[1, self.means.len()], &self.means);
        arrays.add_json("features", &self.features)?;
        arrays.add_json("are_cut_sites", &self.are_cut_sites)?;
        arrays.add_json("kept_features", &self.columns)?;
        arrays.add_json("formula", &self.formula)
    }

    fn from_arrays(arrays: &Arrays) -> Result<Self> {
        let vector = |name| arrays.matrix(name).map(|matrix| matrix.into_iter().collect());
        Ok(Self {
            features: arrays.json("features")?,
            are_cut_sites: arrays.json("are_cut_sites")?,
            formula: arrays.json("formula")?,
            columns: arrays.json("kept_features")?,
            weights: vector("feature_weights")?,
            means: vector("feature_means")?,
            loadings: arrays.matrix("loadings")?,
        })
    }
}

impl Part for Weave {
    const ALONE: Kind = Kind::Weights;

    fn add_to(&self, arrays: &mut Arrays) -> Result<()> {
        arrays.add_matrix("axes", &self.axes);
        arrays.add_matrix("axis_variances", &self.variances);
        arrays.add_matrix("origin", &self.origin);
        arrays.add_matrix("gains", &self.gains);
        if !self.effects.is_empty() {
            arrays.add_json("effects", &self.effects)?;
        }
        arrays.add_json("usual_square", &self.usual_square)?;
        arrays.add_json("reach", &self.reach)
    }

    fn from_arrays(arrays: &Arrays) -> Result<Self> {
        Ok(Self {
            reach: arrays.json("reach").context("only --method weave makes a model that can be applied")?,
            axes: arrays.matrix("axes")?,
            variances: arrays.matrix("axis_variances")?,
            origin: arrays.matrix("origin")?,
            gains: arrays.matrix("gains")?,
            effects: arrays.json("effects").unwrap_or_default(),
            usual_square: arrays.json("usual_square")?,
        })
    }
}

impl Part for Reference {
    const ALONE: Kind = Kind::Model;

    fn add_to(&self, arrays: &mut Arrays) -> Result<()> {
        arrays.add_matrix("reference", &self.embedding);
        arrays.add_json("domains", &self.domains)?;
        arrays.add_json("labels", &self.labels)?;
        arrays.add_json("spatial_prior", &self.prior)
    }

    fn from_arrays(arrays: &Arrays) -> Result<Self> {
        let (domains, labels, prior) = (arrays.json("domains")?, arrays.json("labels")?, arrays.json("spatial_prior")?);
        let reference = Self { embedding: arrays.matrix("reference")?, domains, labels, prior };
        let sizes = [reference.domains.codes.len(), reference.labels.codes.len()];
        ensure!(sizes == [reference.embedding.nrows(); 2], "its reference is damaged");
        Ok(reference)
    }
}
