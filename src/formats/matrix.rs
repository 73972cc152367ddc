//! A slice's counts from any file or folder that holds them.

mod anndata;
mod dense;
mod gem;
mod market;
mod modality;
mod orientation;
mod tenx;

pub use market::companions;
pub use orientation::Rows;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::hdf5::Hdf5;
use super::sections::Mark;
use super::signature::Signature;
use super::subset::Subset;
use super::{in_file, limits, text};
use crate::core::{Csr, Feature, Modality, Position};

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// An h5ad's layer, or the genome of an old 10x file.
    pub layer: Option<&'a str>,
    /// It applies if the file has its column, or barcodes that differ in its tag.
    pub subset: Option<&'a Subset>,
    /// For a table of counts: what its rows are, and the barcodes that have positions, by which that can be told.
    pub rows: Option<Rows>,
    pub placed: &'a [String],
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
    /// The columns that may tell sections apart.
    pub marks: Vec<Mark>,
    /// Whether the subset applied.
    pub is_subset: bool,
}

impl Matrix {
    pub fn into_rows(self, rows: &[usize]) -> Self {
        Self {
            barcodes: pick(&self.barcodes, rows),
            counts: self.counts.into_rows(rows),
            positions: self.positions.map(|all| pick(&all, rows)),
            on_tissue: pick(&self.on_tissue, rows),
            marks: self.marks.iter().map(|mark| mark.select(rows)).collect(),
            ..self
        }
    }
}

fn pick<T: Clone>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row].clone()).collect()
}

/// A matrix as it is stored: each feature with the type that the file gives it, if any.
struct Stored {
    matrix: Matrix,
    kinds: Vec<String>,
}

impl Stored {
    fn new(barcodes: Vec<String>, features: Vec<(Feature, String)>, counts: Csr<u32>) -> Self {
        let ((features, kinds), on_tissue) = (features.into_iter().unzip(), vec![true; barcodes.len()]);
        Self {
            matrix: Matrix {
                barcodes,
                features,
                counts,
                positions: None,
                on_tissue,
                marks: Vec::new(),
                is_subset: false,
            },
            kinds,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    H5ad,
    TenX,
    Market,
    Gem,
    Dense,
}

impl Format {
    /// By content, whatever the file's name.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        Ok(match Signature::of(path)? {
            Signature::Hdf5 if tenx::genomes(&Hdf5::open(path)?)?.is_empty() => Some(Self::H5ad),
            Signature::Hdf5 => Some(Self::TenX),
            signature if signature.is_text() => match text::first_lines(path)? {
                lines if market::has_banner(&lines) => Some(Self::Market),
                lines if gem::has_header(&lines) => Some(Self::Gem),
                lines => dense::Layout::parse(&lines).filter(dense::Layout::is_wide).map(|_| Self::Dense),
            },
            _ => None,
        })
    }
}

/// False for a matrix that has no place for labels, or is a table of counts without any of these columns.
pub fn may_hold_labels(path: &Path, columns: &[&str]) -> Result<bool> {
    Ok(match Format::of(path)? {
        None | Some(Format::H5ad) => true,
        Some(Format::Dense) => super::positions::has_column(path, columns),
        Some(_) => false,
    })
}

pub fn read(path: &Path, options: Options<'_>) -> Result<Matrix> {
    in_file(path, || {
        let mut stored = match Format::of(path)? {
            Some(Format::H5ad) => anndata::read(path, options)?,
            Some(Format::TenX) => tenx::read(path, options.layer)?,
            Some(Format::Market) => market::read(path)?,
            Some(Format::Gem) => gem::read(path, options.bin_size)?,
            Some(Format::Dense) | None => {
                let signature = Signature::of(path)?;
                let lines = if signature.is_text() { text::first_lines(path)? } else { Vec::new() };
                ensure!(!lines.first().is_some_and(|line| line.contains('\r')), text::LONE_CR);
                let Some(layout) = dense::Layout::parse(&lines) else {
                    bail!(
                        "this is {}; give an h5ad, a 10x HDF5 file, a Matrix Market folder, a GEM file, \
                         a CSV or TSV table of counts with a header, or a vendor's folder. Fragments go under `fragments`",
                        signature.description()
                    );
                };
                dense::read(path, &layout, options)?
            }
        };
        if let Some(subset) = options.subset.filter(|_| !stored.matrix.is_subset)
            && let Some(rows) = subset.rows_among(&stored.matrix.barcodes, &stored.matrix.marks)?
        {
            stored.matrix = Matrix { is_subset: true, ..stored.matrix.into_rows(&rows) };
        }
        ensure!(
            !stored.matrix.barcodes.is_empty() && !stored.kinds.is_empty(),
            "the matrix has no spots or no features"
        );
        limits::check_shape(stored.matrix.barcodes.len() as u64, stored.kinds.len() as u64)?;
        modality::select(stored, options)
    })
}
