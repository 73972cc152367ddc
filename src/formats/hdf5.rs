//! HDF5 files, read without locks. Objects are named by their paths.

pub mod counts;
mod filters;
mod plugin;
mod source;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hdf5_pure::{AttrValue, DType, Dataset, File, Group};

use super::signature::Signature;
use plugin::Chunks;
use source::{Bytes, DAMAGED};

/// No filter packs more entries than this into a byte of a real file.
const DENSEST_PACKING: u64 = 4096;

pub struct Hdf5 {
    file: File,
    bytes: fs::File,
}

impl Hdf5 {
    pub fn open(path: &Path) -> Result<Self> {
        let signature = Signature::of(path)?;
        ensure!(signature == Signature::Hdf5, "this is {}; give an h5ad file", signature.description());
        let bytes = fs::File::open(path)?;
        let file = Self { file: File::from_source(Bytes::new(bytes.try_clone()?)?).context(DAMAGED)?, bytes };
        file.members("").map(|_| file)
    }

    fn group(&self, path: &str) -> Result<Group> {
        Ok(if path.is_empty() { self.file.root() } else { self.file.group(path)? })
    }

    pub fn has_group(&self, path: &str) -> bool {
        self.group(path).is_ok()
    }

    pub fn has_array(&self, path: &str) -> bool {
        self.file.dataset(path).is_ok()
    }

    /// The names of a group's arrays and groups, sorted. A group that is absent has none.
    pub fn members(&self, path: &str) -> Result<Vec<String>> {
        let Ok(group) = self.group(path) else { return Ok(Vec::new()) };
        let mut names = [group.datasets().context(DAMAGED)?, group.groups().context(DAMAGED)?].concat();
        names.sort();
        Ok(names)
    }

    pub fn attributes(&self, group: &str) -> Result<HashMap<String, AttrValue>> {
        Ok(self.group(group)?.attrs()?)
    }

    pub fn array(&self, path: &str) -> Result<Array<'_>> {
        let open = || {
            let dataset = self.file.dataset(path)?;
            let (shape, size) = (dataset.shape()?, self.bytes.metadata()?.len());
            let entries = shape.iter().try_fold(1u64, |entries, &side| entries.checked_mul(side.max(1)));
            ensure!(
                entries.is_some_and(|entries| entries / DENSEST_PACKING <= size),
                "it declares the shape {shape:?}, which a file of {size} bytes cannot hold"
            );
            let shape: Vec<usize> = shape.into_iter().map(|side| side as usize).collect();
            Ok(Array {
                chunks: Chunks::if_needed(&dataset, &shape, &self.bytes)?,
                kind: dataset.dtype()?,
                is_big_endian: plugin::is_big_endian(&dataset.datatype()?),
                dataset,
                shape,
            })
        };
        open().with_context(|| format!("cannot read `{path}`"))
    }
}

pub struct Array<'a> {
    pub shape: Vec<usize>,
    kind: DType,
    is_big_endian: bool,
    dataset: Dataset,
    /// Only where a plug-in's filter makes us decode it ourselves.
    chunks: Option<Chunks<'a>>,
}

impl Array<'_> {
    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    /// Reading a multiple of this many rows at a time inflates no chunk twice.
    pub fn chunk_rows(&self) -> Result<usize> {
        Ok(self.dataset.chunk_shape()?.and_then(|shape| shape.first().copied()).unwrap_or(1).max(1) as usize)
    }

    pub fn holds_text(&self) -> bool {
        matches!(self.kind, DType::String | DType::VariableLengthString)
    }

    /// h5py stores booleans as an enumeration.
    pub fn holds_booleans(&self) -> bool {
        matches!(self.kind, DType::Enum(_))
    }

    pub fn strings(&self) -> Result<Vec<String>> {
        match &self.chunks {
            Some(chunks) => chunks.strings(self.kind == DType::VariableLengthString),
            None => Ok(self.dataset.read_string()?),
        }
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.shape.iter().product()];
        self.convert(0..self.rows(), &mut values, Ok).map(|()| values)
    }

    /// Fills `out` from the entries of some rows.
    #[inline]
    pub fn convert<T>(&self, rows: Range<usize>, out: &mut [T], convert: impl Fn(f64) -> Result<T>) -> Result<()> {
        fn fill<T, S: Into<f64>>(
            values: impl IntoIterator<Item = S, IntoIter: ExactSizeIterator>,
            out: &mut [T],
            convert: impl Fn(f64) -> Result<T>,
        ) -> Result<()> {
            let values = values.into_iter();
            ensure!(values.len() == out.len(), "its data is cut short");
            out.iter_mut().zip(values).try_for_each(|(out, value)| convert(value.into()).map(|value| *out = value))
        }
        let (first, count) = (rows.start as u64, rows.len() as u64);
        match (&self.chunks, &self.kind) {
            _ if out.is_empty() => Ok(()),
            (Some(chunks), kind) => fill(chunks.numbers(rows, kind, self.is_big_endian)?, out, convert),
            // The usual types are decoded here, in one pass with `convert`.
            (None, DType::F32) if !self.is_big_endian => {
                let bytes = self.dataset.read_raw_rows(first, count)?;
                fill(bytes.as_chunks().0.iter().map(|&own| f32::from_le_bytes(own)), out, convert)
            }
            (None, DType::I32) if !self.is_big_endian => {
                let bytes = self.dataset.read_raw_rows(first, count)?;
                fill(bytes.as_chunks().0.iter().map(|&own| i32::from_le_bytes(own)), out, convert)
            }
            (None, kind) if plugin::is_half(kind) => {
                let mut bytes = self.dataset.read_raw_rows(first, count)?;
                bytes.chunks_exact_mut(2).filter(|_| self.is_big_endian).for_each(<[u8]>::reverse);
                fill(plugin::decode(&bytes, kind)?, out, convert)
            }
            (None, DType::Enum(_)) => fill(self.dataset.read_raw_rows(first, count)?, out, convert),
            (None, _) => fill(self.dataset.read_f64_rows(first, count)?, out, convert),
        }
    }
}
