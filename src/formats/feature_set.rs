//! A set of features from any file that can give one.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::signature::Signature;
use super::tables::features::FeatureTable;
use super::tables::{features, model, slice};
use super::{bed, in_file};
use crate::core::Feature;

/// From a slice's folder, a table of features, a model, or a BED file. The set is never empty.
pub fn read(path: &Path) -> Result<Vec<Feature>> {
    Ok(Arc::unwrap_or_clone(read_with_flags(path)?.features))
}

pub fn read_with_flags(path: &Path) -> Result<FeatureTable> {
    let table = match in_file(path, || Signature::of(path))? {
        Signature::Folder => slice::read_features_of_each(&[path.to_owned()])?.remove(0),
        Signature::Safetensors => FeatureTable::plain(model::read_features(path)?),
        signature if signature.is_table() => features::read_each(&[path.to_owned()])?.remove(0),
        _ => FeatureTable::plain(bed::read(path)?.into_iter().map(Feature::peak).collect()),
    };
    ensure!(
        !table.features.is_empty(),
        "{}: it has no peaks or genes; for a slice imported without a matrix, give its BED file",
        path.display()
    );
    Ok(table)
}
