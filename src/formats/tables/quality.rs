//! `qc.parquet`: in a slice's folder a row per spot, and for a run a row per figure.

use std::path::Path;

use anyhow::Result;
use arrow_array::types::{Float64Type, Int32Type};

use super::folder::QUALITY_FILE;
use super::per_spot::{SPOT_COLUMNS, spot_columns};
use super::{Columns, Kind, Table};
use crate::core::Spots;
use crate::formats::in_file;

pub fn spot_table(spots: &Spots, measures: Vec<(&'static str, Vec<Option<f64>>)>) -> Columns {
    measures.into_iter().fold(spot_columns(spots), |table, (name, values)| table.numbers::<Float64Type>(name, values))
}

/// A slice's measures by name, in the order of its own spots. A folder without the table has none.
pub fn read_measures(folder: &Path) -> Result<Vec<(String, Vec<Option<f64>>)>> {
    let path = folder.join(QUALITY_FILE);
    if !path.exists() {
        return Ok(Vec::new());
    }
    in_file(&path, || {
        let table = Table::read(&path, &[Kind::SpotQuality])?;
        let names = table.names().filter(|name| !SPOT_COLUMNS.contains(name) && table.holds_numbers(name));
        names.map(|name| Ok((name.to_owned(), table.numbers::<Float64Type>(name)?))).collect()
    })
}

pub struct Figure {
    /// Absent when pooled over slices.
    pub sample: Option<String>,
    /// From 1, for a figure about a component.
    pub component: Option<usize>,
    pub metric: String,
    pub value: Option<f64>,
}

pub fn run_table(figures: &[Figure]) -> Columns {
    Columns::default()
        .strings("sample", figures.iter().map(|figure| figure.sample.as_ref()))
        .numbers::<Int32Type>("component", figures.iter().map(|figure| Some(figure.component? as i32)))
        .strings("metric", figures.iter().map(|figure| Some(&figure.metric)))
        .numbers::<Float64Type>("value", figures.iter().map(|figure| figure.value))
}
