//! A set of features from any file that can give one.

use std::path::Path;

use anyhow::{Result, ensure};

use super::signature::Signature;
use super::tables::{features, model, slice};
use super::{bed, in_file};
use crate::core::Feature;

/// From a slice's folder, a table of features, a model, or a BED file. The set is never empty.
pub fn read(path: &Path) -> Result<Vec<Feature>> {
    let features = match in_file(path, || Signature::of(path))? {
        Signature::Folder => slice::read_features(path)?,
        Signature::Safetensors => model::read_features(path)?,
        signature if signature.is_table() => features::read(path)?,
        _ => bed::read(path)?.into_iter().map(Feature::peak).collect(),
    };
    ensure!(
        !features.is_empty(),
        "{}: it has no peaks or genes; for a slice imported without a matrix, give its BED file",
        path.display()
    );
    Ok(features)
}
