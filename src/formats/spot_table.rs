//! Other tools' tables with a row per spot: text, Parquet, or an h5ad's `obs`.

mod fields;
mod join;

pub use fields::FieldCells;
pub use join::{Match, SpotFinder, SpotNames};

use std::path::Path;

use anyhow::{Context, Result, bail};
use arrow_array::types::Float64Type;

use super::h5ad::H5ad;
use super::signature::Signature;
use super::tables::Table;
use super::text::{Delimited, Row, column_key, number};
use crate::core::examples;

/// Headers as `column_key` spells them, best first.
pub const BARCODE_COLUMNS: &[&str] =
    &["barcode", "barcodes", "cellbarcode", "spotbarcode", "spot", "spotid", "cell", "cellid", "entityid", "id"];
pub const SAMPLE_COLUMNS: &[&str] =
    &["sample", "sampleid", "slice", "slicename", "section", "libraryid", "batch", "origident"];
/// What pandas and R call row names or numbers.
const INDEX_COLUMNS: &[&str] = &["indexlevel0", "index", "", "unnamed0"];

pub struct SpotTable {
    pub header: Row,
    pub source: Source,
}

pub enum Source {
    Text(Vec<Row>),
    Table(Table),
    H5ad { file: H5ad, barcodes: Vec<String> },
}

impl SpotTable {
    /// `is_header` judges a text file's rows, given the width of its widest. Without a header its columns are numbered.
    pub fn open(path: &Path, is_header: impl Fn(&Row, usize) -> bool) -> Result<Self> {
        Self::open_for(path, None, is_header)
    }

    /// The same for one slice, which may have a worksheet of its own.
    pub fn open_for(path: &Path, sample: Option<&str>, is_header: impl Fn(&Row, usize) -> bool) -> Result<Self> {
        let named = |cells| Row { line: 0, cells };
        Ok(match Signature::of(path)? {
            Signature::Hdf5 => {
                let file = H5ad::open(path)?;
                Self { header: named(file.spot_columns()?), source: Source::H5ad { barcodes: file.barcodes()?, file } }
            }
            signature if signature.is_table() => {
                let table = Table::read_any(path)?;
                Self { header: named(table.names().map(str::to_owned).collect()), source: Source::Table(table) }
            }
            _ => {
                let mut table = Delimited::read_for(path, sample)?;
                let widest = table.rows.iter().map(Row::width).max().unwrap_or(0);
                let header = table.take_header(|row| row.width() > 1 && is_header(row, widest))?;
                let numbered = || named((1..=widest).map(|column| format!("column {column}")).collect());
                Self { header: header.unwrap_or_else(numbered), source: Source::Text(table.rows) }
            }
        })
    }

    /// The column of exactly this name, or else of this name in another case or punctuation.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.cells.iter().position(|cell| cell == name).or(self.header.column(&[&column_key(name)]))
    }

    /// An h5ad has its barcodes apart from its columns.
    fn barcode_column(&self) -> Option<usize> {
        let after_sample = usize::from(self.header.column(SAMPLE_COLUMNS) == Some(0));
        let column = self.header.column(BARCODE_COLUMNS).or(self.header.column(INDEX_COLUMNS)).unwrap_or(after_sample);
        (!matches!(self.source, Source::H5ad { .. })).then_some(column)
    }

    /// The named columns that do not say which spot a row is.
    pub fn value_columns(&self, sample_column: Option<&str>) -> Vec<usize> {
        let names_spots = |&column: &usize| {
            let key = column_key(self.header.cell(column));
            Some(column) == self.barcode_column()
                || (key == "fov" && self.header.column(&["cellid"]).is_some())
                || sample_column.is_some_and(|name| column_key(name) == key)
                || SAMPLE_COLUMNS.iter().chain(INDEX_COLUMNS).any(|known| *known == key)
        };
        (0..self.header.cells.len()).filter(|column| !names_spots(column)).collect()
    }

    /// Where a row is, to put before a message.
    pub fn place(&self, row: usize) -> String {
        match &self.source {
            Source::Text(rows) => format!("line {}", rows[row].line),
            _ => format!("row {row}"),
        }
    }

    pub fn strings(&self, column: usize) -> Result<Vec<Option<String>>> {
        match &self.source {
            Source::Text(rows) => Ok(rows.iter().map(|row| Some(row.cell(column).to_owned())).collect()),
            Source::Table(table) => table.strings(self.header.cell(column)),
            Source::H5ad { file, barcodes } => file.spot_column(self.header.cell(column), barcodes.len()),
        }
    }

    /// `None` for a column that is mostly text. A missing value is NaN.
    pub fn numbers(&self, column: usize) -> Result<Option<Vec<f64>>> {
        let name = self.header.cell(column);
        if let Source::Table(table) = &self.source {
            let values = table.holds_numbers(name).then(|| table.numbers::<Float64Type>(name)).transpose()?;
            return Ok(values.map(|values| values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect()));
        }
        let cells = self.strings(column)?;
        let values: Vec<f64> = cells.iter().map(|cell| cell.as_deref().and_then(number).unwrap_or(f64::NAN)).collect();
        if 2 * values.iter().filter(|value| value.is_nan()).count() > values.len() {
            return Ok(None);
        }
        let is_garbled =
            |row: &usize| values[*row].is_nan() && !cells[*row].as_deref().is_none_or(super::text::is_missing);
        match (0..values.len()).find(is_garbled) {
            Some(row) => {
                bail!("{}: {:?} under {name:?} is not a number", self.place(row), cells[row].as_deref().unwrap_or(""))
            }
            None => Ok(Some(values)),
        }
    }

    /// `sample_column` overrides the usual names of the column that says which slice a spot is from.
    pub fn spot_names(&self, sample_column: Option<&str>) -> Result<SpotNames> {
        let text =
            |column| anyhow::Ok(self.strings(column)?.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>());
        let barcodes = match &self.source {
            Source::H5ad { barcodes, .. } => barcodes.clone(),
            _ => match FieldCells::find(&self.header, text)? {
                Some(cells) => cells.names,
                None => text(self.barcode_column().unwrap_or(0))?,
            },
        };
        let candidates: Vec<usize> = match sample_column {
            Some(name) => vec![
                self.column(name)
                    .with_context(|| format!("there is no column {name:?} among {}", examples(&self.header.cells)))?,
            ],
            None => SAMPLE_COLUMNS.iter().filter_map(|name| self.header.column(&[name])).collect(),
        };
        // Beside a `batch` of several slices, a `sample` of one value names the animal.
        let columns: Vec<Vec<String>> = candidates.into_iter().map(text).collect::<Result<_>>()?;
        let samples = columns.into_iter().min_by_key(|names| names.iter().all(|name| *name == names[0]));
        Ok(SpotNames { samples, barcodes })
    }
}
