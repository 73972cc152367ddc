//! `design.parquet`: a row per slice, with its condition, subject and batch, and the sheet's other columns.

use std::path::Path;

use anyhow::Result;
use arrow_array::types::Float64Type;

use super::{Columns, Kind, Table};
use crate::core::{Design, Variable};
use crate::formats::signature::Signature;
use crate::formats::{in_file, sheet};

pub fn columns(design: &Design) -> Columns {
    with_variables(Columns::default(), &design.columns())
}

pub(super) fn with_variables(table: Columns, variables: &[(String, Variable)]) -> Columns {
    variables.iter().fold(table, |table, (name, variable)| match variable {
        Variable::Text(labels) => table.strings(name, (0..labels.codes.len()).map(|row| labels.name_of(row))),
        Variable::Numbers(values) => table.numbers::<Float64Type>(name, values.iter().copied()),
    })
}

/// All the table's columns but those named.
pub(super) fn variables(table: &Table, but: &[&str]) -> Result<Vec<(String, Variable)>> {
    let variable = |name: &str| match table.holds_numbers(name) {
        true => table.numbers::<Float64Type>(name).map(Variable::Numbers),
        false => table.text(name).map(|cells| Variable::of_texts(&cells.iter().collect::<Vec<_>>())),
    };
    table.names().filter(|name| !but.contains(name)).map(|name| Ok((name.to_owned(), variable(name)?))).collect()
}

/// The design of these slices, in their order, from the table or from a sample sheet.
pub fn read(path: &Path, samples: &[String]) -> Result<Design> {
    let is_table = in_file(path, || Signature::of(path))?.is_table();
    let design = if is_table { in_file(path, || read_table(path))? } else { sheet::read_design(path)? };
    in_file(path, || design.of_samples(samples))
}

fn read_table(path: &Path) -> Result<Design> {
    let table = Table::read(path, &[Kind::Design])?;
    let optional = |name| if table.has(name) { table.strings(name) } else { Ok(vec![None; table.rows()]) };
    let samples = table.required_strings("sample")?;
    let subjects = optional("subject")?.into_iter().zip(&samples).map(|(own, sample)| own.unwrap_or(sample.clone()));
    Ok(Design {
        conditions: optional("condition")?,
        subjects: subjects.collect(),
        batches: optional("batch")?,
        others: variables(&table, &Design::COLUMNS)?,
        samples,
    })
}
