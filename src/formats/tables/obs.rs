//! `obs.parquet`: the columns of the input h5ad files, for the spots of a run.

use std::path::Path;

use anyhow::{Result, ensure};

use super::design::{variables, with_variables};
use super::{Columns, Kind, Table};
use crate::core::{Labels, Spots, Variable, beside};
use crate::formats::in_file;

/// It has no `x` and `y` of ours, since many files have their own.
fn keys(spots: &Spots) -> [(String, Variable); 2] {
    [("sample", Labels::of_slices(spots)), ("barcode", Labels::of_barcodes(spots))]
        .map(|(name, own)| (name.to_owned(), Variable::Text(own)))
}

pub fn columns(spots: &Spots, users: Vec<(String, Variable)>) -> Columns {
    let keys = keys(spots);
    with_variables(with_variables(Columns::default(), &keys), &beside(&keys, users))
}

pub fn read(path: &Path, spots: &Spots) -> Result<Vec<(String, Variable)>> {
    in_file(path, || {
        let table = Table::read(path, &[Kind::Obs])?;
        let (samples, barcodes) = (table.required_text("sample")?, table.required_text("barcode")?);
        ensure!(
            samples.iter().flatten().eq((0..spots.len()).map(|row| spots.sample_of(row)))
                && barcodes.iter().flatten().eq(&spots.barcodes),
            "it has other spots than the input; give tables from the same run"
        );
        variables(&table, &["sample", "barcode"])
    })
}
