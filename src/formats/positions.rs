//! Tables of spot positions, as text or Parquet.

mod layout;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::types::Float64Type;
use rustc_hash::FxHashSet;

use super::in_file;
use super::signature::Signature;
use super::tables::{Table, storage};
use super::text::{Delimited, Row, flag, is_missing, number};
use crate::core::Position;
use layout::Layout;

/// The spots on the tissue, and the other barcodes that the file lists.
#[derive(Default)]
pub struct Positions {
    pub barcodes: Vec<String>,
    pub positions: Vec<Position>,
    pub off_tissue: Vec<String>,
}

pub fn read(path: &Path) -> Result<Positions> {
    in_file(path, || {
        let (mut found, layout) = if Signature::of(path)?.is_table() { read_table(path)? } else { read_text(path)? };
        ensure!(!found.barcodes.is_empty(), "no spot in it has a position on the tissue");
        if layout.counts_array_places {
            to_true_distances(&mut found.positions);
        }
        Ok(found)
    })
}

fn read_table(path: &Path) -> Result<(Positions, Layout)> {
    storage::check_size(path)?;
    let table = Table::read_any(path)?;
    let header = Row { line: 0, cells: table.names().map(str::to_owned).collect() };
    let layout = Layout::from_header(&header)
        .or_else(|| Layout::from_kinds(&header, |column| table.holds_numbers(header.cell(column))));
    let layout = layout.with_context(|| layout::unknown(&header))?;
    let [x, y] = layout.coordinates.map(|column| table.numbers::<Float64Type>(header.cell(column)));
    let flags = layout.in_tissue.map(|column| table.strings(header.cell(column))).transpose()?;
    let (barcodes, mut found) = (table.required_strings(header.cell(layout.barcode))?, Positions::default());
    check_unique(barcodes.iter().map(String::as_str).zip(0..), "row")?;
    for (row, (barcode, (x, y))) in barcodes.into_iter().zip(x?.into_iter().zip(y?)).enumerate() {
        let flag = flags.as_ref().map(|flags| flags[row].as_deref().unwrap_or(""));
        found
            .add(barcode, flag, [x, y].map(|value| value.filter(|value| value.is_finite())))
            .with_context(|| format!("row {row}"))?;
    }
    Ok((found, layout))
}

fn read_text(path: &Path) -> Result<(Positions, Layout)> {
    let mut table = Delimited::read(path)?;
    let layout = match table.take_header(|row| Layout::from_header(row).is_some())? {
        Some(header) => Layout::from_header(&header).context("the header changed")?,
        None => Layout::from_content(&mut table.rows)?,
    };
    // Where semicolons part the cells, a point may group thousands.
    for mark in [','].into_iter().chain((table.separator == b';').then_some('.')) {
        check_grouping(&table.rows, layout.coordinates, mark)?;
    }
    check_unique(table.rows.iter().map(|row| (row.cell(layout.barcode), row.line)), "line")?;
    let mut found = Positions::default();
    for row in &table.rows {
        let mut add = || {
            let (barcode, cells) = (row.cell(layout.barcode), layout.coordinates.map(|column| row.cell(column)));
            ensure!(
                !barcode.is_empty() && !layout.coordinates.contains(&layout.barcode),
                "there is no barcode; name the columns barcode, x and y"
            );
            let is_whole = row.cells.len() > layout.coordinates[0].max(layout.coordinates[1]);
            ensure!(
                cells.iter().all(|cell| number(cell).is_some() || (is_whole && is_missing(cell))),
                "the position of {barcode:?} is {:?}, {:?}; give two numbers, or remove the line",
                cells[0],
                cells[1]
            );
            found.add(barcode.to_owned(), layout.in_tissue.map(|column| row.cell(column)), cells.map(number))
        };
        add().with_context(|| format!("line {}", row.line))?;
    }
    Ok((found, layout))
}

impl Positions {
    fn add(&mut self, barcode: String, in_tissue: Option<&str>, place: [Option<f64>; 2]) -> Result<()> {
        let unclear = |cell| format!("{cell:?} does not say whether the spot is on the tissue; use 1 or 0");
        let on_tissue = in_tissue.map_or(Ok(true), |cell| flag(cell).with_context(|| unclear(cell)))?;
        match (on_tissue, place) {
            (false, _) | (_, [None, None]) => self.off_tissue.push(barcode),
            (_, [Some(x), Some(y)]) => {
                self.barcodes.push(barcode);
                self.positions.push([x, y]);
            }
            _ => bail!("the position of {barcode:?} lacks a coordinate; give two numbers, or remove the line"),
        }
        Ok(())
    }
}

fn check_unique<'a>(mut barcodes: impl Iterator<Item = (&'a str, u64)>, unit: &str) -> Result<()> {
    let mut seen = FxHashSet::default();
    match barcodes.find(|(barcode, _)| !seen.insert(*barcode)) {
        Some((barcode, place)) => bail!("{unit} {place}: barcode {barcode:?} occurs twice; keep one {unit} per spot"),
        None => Ok(()),
    }
}

/// Visium numbers a hexagonal array so that row plus column is always even. The result is in spot pitches.
fn to_true_distances(positions: &mut [Position]) {
    let is_hexagonal = positions.iter().all(|[column, row]| (column + row).rem_euclid(2.0) == 0.0)
        && positions.iter().any(|[_, row]| (row - positions[0][1]).rem_euclid(2.0) == 1.0);
    if is_hexagonal && positions.len() > 6 {
        positions.iter_mut().for_each(|[column, row]| (*column, *row) = (*column / 2.0, *row * 0.75f64.sqrt()));
    }
}

/// `1,234` may be a thousand or about one. Only a mark that is not followed by three digits settles it.
fn check_grouping(rows: &[Row], columns: [usize; 2], mark: char) -> Result<()> {
    let cells = rows.iter().flat_map(|row| columns.map(|column| (row.line, row.cell(column))));
    let mut marked = cells.filter(|(_, cell)| cell.contains(mark)).peekable();
    let Some(&(line, example)) = marked.peek() else { return Ok(()) };
    let could_group = |cell: &str| {
        cell.split_once(mark).is_some_and(|(whole, rest)| whole.trim_start_matches('-').len() <= 3 && rest.len() == 3)
    };
    ensure!(
        !marked.all(|(_, cell)| could_group(cell)),
        "line {line}: the {mark:?} in {example:?} may mark decimals or thousands; save the table with commas between cells, a decimal point and no grouping"
    );
    Ok(())
}
