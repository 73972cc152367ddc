//! Counts from sparse or dense arrays of any number type, read in windows on all threads.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;

use super::{Array, Hdf5};
use crate::core::Csr;
use crate::formats::count::to_count;

const WINDOW_ENTRIES: usize = 1 << 18;

/// The rows `span` of a group with `data`, `indices` and `indptr`. They are not yet sorted within rows.
pub fn compressed(file: &Hdf5, group: &str, [rows, columns]: [usize; 2], span: Range<usize>) -> Result<Csr<u32>> {
    let offsets = file.array(&format!("{group}/indptr"))?.numbers()?;
    ensure!(
        offsets.len() == rows + 1 && offsets[0] == 0.0 && offsets.is_sorted(),
        "its offsets (`indptr`) are damaged"
    );
    let entries = offsets[span.start] as usize..offsets[span.end] as usize;
    let indices = vector(&file.array(&format!("{group}/indices"))?, entries.clone())
        .map_err(|error| anyhow!("its `indices` are damaged: {error:#}"))?;
    ensure!(
        indices.iter().max().is_none_or(|&last| (last as usize) < columns),
        "one of its `indices` lies outside the matrix"
    );
    let values = vector(&file.array(&format!("{group}/data"))?, entries.clone())?;
    let offsets = offsets[span.start..=span.end].iter().map(|&offset| offset as usize - entries.start).collect();
    Ok(Csr { columns, offsets, indices, values })
}

fn window_rows(array: &Array<'_>, width: usize) -> Result<usize> {
    Ok(WINDOW_ENTRIES.div_ceil(width).next_multiple_of(array.chunk_rows()?))
}

fn vector(array: &Array<'_>, entries: Range<usize>) -> Result<Vec<u32>> {
    ensure!(matches!(array.shape[..], [stored] if stored >= entries.end), "it has fewer entries than its offsets say");
    let (mut values, window) = (vec![0; entries.len()], window_rows(array, 1)?);
    let outcomes = values.par_chunks_mut(window).enumerate().map(|(number, out)| {
        let first = entries.start + number * window;
        array.convert(first..first + out.len(), out, to_count)
    });
    // Collected in order, so that the first fault is the one reported.
    outcomes.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
    Ok(values)
}

pub fn dense(array: &Array<'_>, span: Range<usize>) -> Result<Csr<u32>> {
    let columns = array.shape[1];
    let window = window_rows(array, columns)?;
    let block = |number: usize| {
        let rows = span.start + number * window..span.end.min(span.start + (number + 1) * window);
        let mut dense = vec![0; rows.len() * columns];
        array.convert(rows, &mut dense, to_count).map(|()| Csr::from_dense(&dense, columns))
    };
    Csr::from_blocks(columns, span.len().div_ceil(window), || (), |(), number| block(number))
}
