//! An AnnData matrix as counts: CSR, CSC or dense, of any number type, read in windows on all threads.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use hdf5_pure::{DType, Dataset, Group};
use rayon::prelude::*;

use crate::core::Csr;

const WINDOW_ENTRIES: usize = 1 << 18;

#[derive(Debug)]
pub struct NotACount(pub f64);

impl fmt::Display for NotACount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} is not a whole number from 0 to 2^31", self.0)
    }
}

impl std::error::Error for NotACount {}

/// `shape` is the number of barcodes and of features.
pub fn read(parent: &Group, name: &str, shape: [usize; 2]) -> Result<Csr<u32>> {
    let check_shape = |declared: &[u64]| {
        ensure!(
            declared == shape.map(|size| size as u64),
            "its shape is {declared:?}, but `obs` and `var` give {shape:?}"
        );
        Ok(())
    };
    if let Ok(dense) = parent.dataset(name) {
        check_shape(&dense.shape()?)?;
        return read_dense(&dense, shape);
    }
    let group = parent.group(name)?;
    let attributes = group.attrs()?;
    let attribute = |new: &str, old: &str| attributes.get(new).or(attributes.get(old));
    check_shape(&attribute("shape", "h5sparse_shape").and_then(|shape| shape.to_u64s()).context("it has no shape")?)?;
    match attribute("encoding-type", "h5sparse_format").and_then(|encoding| encoding.as_str()) {
        Some("csr_matrix" | "csr") => Ok(read_compressed(&group, shape)?.into_canonical()),
        Some("csc_matrix" | "csc") => Ok(read_compressed(&group, [shape[1], shape[0]])?.transposed().into_canonical()),
        other => bail!("its encoding {:?} is not CSR, CSC or dense", other.unwrap_or("")),
    }
}

fn read_compressed(group: &Group, [rows, columns]: [usize; 2]) -> Result<Csr<u32>> {
    let offsets: Vec<usize> = group.dataset("indptr")?.read_u64()?.into_iter().map(|offset| offset as usize).collect();
    ensure!(offsets.len() == rows + 1 && offsets[0] == 0 && offsets.is_sorted(), "its offsets (`indptr`) are damaged");
    let indices = read_vector(&group.dataset("indices")?, offsets[rows])
        .map_err(|error| anyhow::anyhow!("its `indices` are damaged: {error:#}"))?;
    ensure!(indices.iter().all(|&index| (index as usize) < columns), "one of its `indices` lies outside the matrix");
    let values = read_vector(&group.dataset("data")?, offsets[rows])?;
    Ok(Csr { columns, offsets, indices, values })
}

/// Rows per window: whole chunks, so that none is inflated twice.
fn window_rows(dataset: &Dataset, width: usize) -> Result<usize> {
    let chunk_rows = dataset.chunk_shape()?.and_then(|shape| shape.first().copied()).unwrap_or(1) as usize;
    Ok(WINDOW_ENTRIES.div_ceil(width).next_multiple_of(chunk_rows.max(1)))
}

fn read_vector(dataset: &Dataset, length: usize) -> Result<Vec<u32>> {
    ensure!(
        matches!(dataset.shape()?[..], [stored] if stored >= length as u64),
        "it has fewer entries than its offsets say"
    );
    let mut values = vec![0; length];
    let window = window_rows(dataset, 1)?;
    let outcomes = values
        .par_chunks_mut(window)
        .enumerate()
        .map(|(number, out)| read_window(dataset, number * window, out.len(), out));
    // Collected in order, so that the first fault is the one reported.
    outcomes.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
    Ok(values)
}

fn read_dense(dataset: &Dataset, [rows, columns]: [usize; 2]) -> Result<Csr<u32>> {
    let window = window_rows(dataset, columns)?;
    let blocks = (0..rows.div_ceil(window)).into_par_iter().map(|number| {
        let height = window.min(rows - number * window);
        let mut dense = vec![0; height * columns];
        read_window(dataset, number * window, height, &mut dense)?;
        let mut block = Csr::new(columns);
        for row in dense.chunks_exact(columns) {
            let (indices, values): (Vec<u32>, Vec<u32>) =
                (0..).zip(row.iter().copied()).filter(|&(_, count)| count > 0).unzip();
            block.push_row(&indices, &values);
        }
        Ok(block)
    });
    Ok(Csr::stack(columns, blocks.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?))
}

fn read_window(dataset: &Dataset, first: usize, rows: usize, out: &mut [u32]) -> Result<()> {
    let (first, rows) = (first as u64, rows as u64);
    match dataset.dtype()? {
        DType::F32 => to_counts(&dataset.read_f32_rows(first, rows)?, out),
        DType::I32 => to_counts(&dataset.read_i32_rows(first, rows)?, out),
        // h5py's booleans.
        DType::Enum(_) => to_counts(&dataset.read_raw_rows(first, rows)?, out),
        _ => to_counts(&dataset.read_f64_rows(first, rows)?, out),
    }
}

fn to_counts<T: Copy + Into<f64>>(values: &[T], out: &mut [u32]) -> Result<()> {
    ensure!(values.len() == out.len(), "its data is cut short");
    for (out, &value) in out.iter_mut().zip(values) {
        let value: f64 = value.into();
        let count = value as i32;
        if count < 0 || f64::from(count) != value {
            return Err(NotACount(value).into());
        }
        *out = count as u32;
    }
    Ok(())
}
