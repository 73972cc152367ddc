//! A slice's counts from any file or folder that holds them.

mod anndata;
mod gem;
mod market;
mod modality;
mod tenx;

pub use market::companions;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::hdf5::Hdf5;
use super::signature::Signature;
use super::spot_table::SpotTable;
use super::subset::Subset;
use super::{in_file, limits, text};
use crate::core::{Csr, Feature, Modality, Position};

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// An h5ad's layer, or the genome of an old 10x file.
    pub layer: Option<&'a str>,
    pub subset: Option<&'a Subset>,
    /// What to take from a file that has both peaks and genes.
    pub modality: Option<Modality>,
    pub bin_size: Option<u32>,
    /// Whether the numbers in peaks' names count from 1.
    pub one_based_names: bool,
}

pub struct Matrix {
    pub barcodes: Vec<String>,
    pub features: Vec<Feature>,
    pub counts: Csr<u32>,
    /// If the file has positions. A spot that is off the tissue has none.
    pub positions: Option<Vec<Option<Position>>>,
    pub on_tissue: Vec<bool>,
    /// Each spot's sample, if the file names them.
    pub samples: Option<Vec<String>>,
}

/// A matrix as it is stored: each feature with the type that the file gives it, if any.
struct Stored {
    matrix: Matrix,
    kinds: Vec<String>,
}

impl Stored {
    fn new(barcodes: Vec<String>, features: Vec<(Feature, String)>, counts: Csr<u32>) -> Self {
        let ((features, kinds), on_tissue) = (features.into_iter().unzip(), vec![true; barcodes.len()]);
        Self { matrix: Matrix { barcodes, features, counts, positions: None, on_tissue, samples: None }, kinds }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    H5ad,
    TenX,
    Market,
    Gem,
}

impl Format {
    /// By content, whatever the file's name.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        Ok(match Signature::of(path)? {
            Signature::Hdf5 if tenx::genomes(&Hdf5::open(path)?)?.is_empty() => Some(Self::H5ad),
            Signature::Hdf5 => Some(Self::TenX),
            signature if signature.is_text() => match text::first_lines(path)? {
                lines if market::has_banner(&lines) => Some(Self::Market),
                lines => gem::has_header(&lines).then_some(Self::Gem),
            },
            _ => None,
        })
    }
}

/// Whether the file is an h5ad with the subset's column.
pub fn has_column_of(path: &Path, subset: &Subset) -> bool {
    Format::of(path).is_ok_and(|format| format == Some(Format::H5ad))
        && SpotTable::open(path, |_, _| false).is_ok_and(|table| table.column(&subset.column).is_some())
}

pub fn read(path: &Path, options: Options<'_>) -> Result<Matrix> {
    in_file(path, || {
        let format = Format::of(path)?;
        ensure!(
            options.subset.is_none() || format == Some(Format::H5ad),
            "only an h5ad can have a `subset`; leave that empty"
        );
        let stored = match format {
            Some(Format::H5ad) => anndata::read(path, options)?,
            Some(Format::TenX) => tenx::read(path, options.layer)?,
            Some(Format::Market) => market::read(path)?,
            Some(Format::Gem) => gem::read(path, options.bin_size)?,
            None => bail!(
                "this is {}; give an h5ad, a 10x HDF5 file, a Matrix Market folder, a GEM file or a vendor's folder. \
                 Fragments go under `fragments`",
                Signature::of(path)?.description()
            ),
        };
        ensure!(
            !stored.matrix.barcodes.is_empty() && !stored.kinds.is_empty(),
            "the matrix has no spots or no features"
        );
        limits::check_shape(stored.matrix.barcodes.len() as u64, stored.kinds.len() as u64)?;
        modality::select(stored, options)
    })
}
