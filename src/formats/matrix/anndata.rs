//! One slice of an h5ad.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Matrix, Options, Stored};
use crate::formats::spot_table::{Source, SpotTable};

pub fn read(path: &Path, options: Options<'_>) -> Result<Stored> {
    let table = SpotTable::open(path, |_, _| false)?;
    let (Source::H5ad { file, .. }, names) = (&table.source, table.spot_names(None)?) else {
        unreachable!("it is an h5ad")
    };
    let spots = names.barcodes.len();
    let rows = options.subset.map_or(Ok((0..spots).collect()), |subset| subset.rows(&table))?;
    ensure!(!rows.is_empty(), "the matrix has no spots");
    let (counts, features) = file.counts(options.layer, spots, rows[0]..rows[rows.len() - 1] + 1)?;
    let counts = counts.into_rows(&rows.iter().map(|row| row - rows[0]).collect::<Vec<_>>());
    fn pick<T: Clone>(all: Vec<T>, rows: &[usize]) -> Vec<T> {
        rows.iter().map(|&row| all[row].clone()).collect()
    }
    let Stored { matrix, kinds } = Stored::new(pick(names.barcodes, &rows), features, counts);
    let (positions, on_tissue) =
        (file.positions(spots)?.map(|all| pick(all, &rows)), pick(file.on_tissue(spots)?, &rows));
    Ok(Stored {
        matrix: Matrix { positions, on_tissue, samples: names.samples.map(|all| pick(all, &rows)), ..matrix },
        kinds,
    })
}
