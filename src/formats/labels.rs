//! Users' labels: a text table, a Parquet table or a column of an h5ad's `obs`.

mod join;

pub use join::Assigned;

use std::path::Path;

use anyhow::{Result, bail};

use super::embedding::{find_sample_column, samples_of};
use super::h5ad::H5ad;
use super::in_file;
use super::positions::BARCODE_COLUMNS;
use super::signature::Signature;
use super::tables::Table;
use super::text::{Delimited, Row, column_key, is_missing};
use crate::core::examples;

const DEFAULT_COLUMN: &str = "label";

pub struct LabelRow {
    /// Where the table has a `sample` column.
    pub sample: Option<String>,
    pub barcode: String,
    pub label: Option<String>,
    /// Where the file is text.
    pub line: Option<u64>,
}

pub enum LabelFile {
    Rows(Vec<LabelRow>),
    /// A matrix without that column, which is no fault: most slices have no labels.
    Unlabelled {
        columns: Vec<String>,
    },
}

pub fn read(path: &Path, column: Option<&str>, sample_column: Option<&str>) -> Result<LabelFile> {
    in_file(path, || match Signature::of(path)? {
        Signature::Hdf5 => from_h5ad(&H5ad::open(path)?, column.unwrap_or(DEFAULT_COLUMN), sample_column),
        signature if signature.is_table() => from_table(&Table::read_any(path)?, column.unwrap_or(DEFAULT_COLUMN)),
        _ => from_text(Delimited::read(path)?, column.unwrap_or(DEFAULT_COLUMN), sample_column),
    })
}

fn known(label: Option<&str>) -> Option<String> {
    label.map(str::trim).filter(|label| !is_missing(label)).map(str::to_owned)
}

fn from_h5ad(file: &H5ad, column: &str, sample_column: Option<&str>) -> Result<LabelFile> {
    let columns = file.spot_columns()?;
    let exact = columns.iter().find(|name| *name == column);
    let Some(name) = exact.or_else(|| columns.iter().find(|name| column_key(name) == column_key(column))) else {
        return Ok(LabelFile::Unlabelled { columns });
    };
    Ok(rows_of(samples_of(file, sample_column)?, file.barcodes()?, file.spot_column(name)?))
}

fn from_table(table: &Table, column: &str) -> Result<LabelFile> {
    let samples = table.has("sample").then(|| table.required_strings("sample")).transpose()?;
    Ok(rows_of(samples, table.required_strings("barcode")?, table.strings(column)?))
}

fn rows_of(samples: Option<Vec<String>>, barcodes: Vec<String>, labels: Vec<Option<String>>) -> LabelFile {
    let mut samples = samples.into_iter().flatten();
    let row = |(barcode, label): (_, Option<String>)| LabelRow {
        sample: samples.next(),
        barcode,
        label: known(label.as_deref()),
        line: None,
    };
    LabelFile::Rows(barcodes.into_iter().zip(labels).map(row).collect())
}

fn from_text(mut table: Delimited, column: &str, sample_column: Option<&str>) -> Result<LabelFile> {
    let key = column_key(column);
    let label_column = |header: &Row| header.column(&[&key, &format!("{key}s")]);
    let header = table
        .take_header(|row| row.width() > 1 && (label_column(row).is_some() || row.column(BARCODE_COLUMNS).is_some()))?;
    let sample = header.as_ref().map(|header| find_sample_column(header, sample_column)).transpose()?.flatten();
    let unnamed_barcode = usize::from(sample == Some(0));
    let barcode = header.as_ref().and_then(|header| header.column(BARCODE_COLUMNS)).unwrap_or(unnamed_barcode);
    let widest = header.as_ref().or(table.rows.iter().rev().max_by_key(|row| row.width()));
    let is_row_number = |column| column == 0 && header.as_ref().is_some_and(|header| header.cell(0).is_empty());
    let others: Vec<usize> = (0..widest.map_or(0, Row::width))
        .filter(|&column| column != barcode && Some(column) != sample && !is_row_number(column))
        .collect();
    let label = match (header.as_ref().and_then(label_column), others.as_slice()) {
        (Some(label), _) | (None, &[label]) if label != barcode => label,
        _ => bail!(
            "there is no column {column:?} beside the barcodes among {}; name the labels' column with --label-column",
            examples(widest.iter().flat_map(|row| &row.cells))
        ),
    };
    let rows = table.rows.iter().map(|row| LabelRow {
        sample: sample.map(|column| row.cell(column).to_owned()),
        barcode: row.cell(barcode).to_owned(),
        label: known(Some(row.cell(label))),
        line: Some(row.line),
    });
    Ok(LabelFile::Rows(rows.collect()))
}
