//! One slice of an h5ad.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Matrix, Options, Stored, pick};
use crate::formats::sections::Mark;
use crate::formats::spot_table::{Source, SpotTable};

pub fn read(path: &Path, options: Options<'_>) -> Result<Stored> {
    let table = SpotTable::open(path, |_, _| false)?;
    let Source::H5ad { file, barcodes } = &table.source else { unreachable!("it is an h5ad") };
    let cells = |column| Ok(table.strings(column)?.into_iter().map(Option::unwrap_or_default).collect());
    let (spots, marks) = (barcodes.len(), Mark::in_columns(&table.header, options.subset, cells)?);
    let picked = options.subset.map(|subset| subset.rows_among(barcodes, &marks)).transpose()?.flatten();
    let (is_subset, rows) = (picked.is_some(), picked.unwrap_or_else(|| (0..spots).collect()));
    ensure!(!rows.is_empty(), "the matrix has no spots");
    let (counts, features) = file.counts(options.layer, spots, rows[0]..rows[rows.len() - 1] + 1)?;
    let counts = counts.into_rows(&rows.iter().map(|row| row - rows[0]).collect::<Vec<_>>());
    let Stored { matrix, kinds } = Stored::new(pick(barcodes, &rows), features, counts);
    let matrix = Matrix {
        positions: file.positions(spots)?.map(|all| pick(&all, &rows)),
        on_tissue: pick(&file.on_tissue(spots)?, &rows),
        marks: marks.iter().map(|mark| mark.select(&rows)).collect(),
        is_subset,
        ..matrix
    };
    Ok(Stored { matrix, kinds })
}
