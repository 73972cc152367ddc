//! Tables of spot positions, as text, Parquet or a workbook; and cells' outlines.

mod layout;
mod outlines;

pub(super) use layout::Layout;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::types::Float64Type;
use rustc_hash::FxHashSet;

use super::sections::{Mark, Weight};
use super::signature::Signature;
use super::spot_table::FieldCells;
use super::subset::Subset;
use super::tables::{Table, storage};
use super::text::{Delimited, Row, first_lines, flag, is_missing, is_total, number};
use super::{guarded, in_file};
use crate::core::Position;

/// The spots on the tissue, and the other barcodes that the file lists.
#[derive(Default)]
pub struct Positions {
    pub barcodes: Vec<String>,
    pub positions: Vec<Position>,
    pub off_tissue: Vec<String>,
    /// Of the spots on the tissue.
    pub marks: Vec<Mark>,
    /// If a column of the table picked this slice's rows: the barcodes that only other rows have.
    pub elsewhere: Option<FxHashSet<String>>,
}

/// Which rows to take from a table of several slices.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub subset: Option<&'a Subset>,
    /// Without a subset, the rows whose column of samples has this name, if any has.
    pub sample: Option<&'a str>,
}

pub fn read(path: &Path) -> Result<Positions> {
    read_slice(path, Wanted::default())
}

pub fn read_slice(path: &Path, wanted: Wanted<'_>) -> Result<Positions> {
    in_file(path, || {
        let listing = match Signature::of(path)? {
            signature if signature.is_table() => read_table(path, wanted)?,
            signature if signature.is_text() && outlines::are_in(path)? => read_outlines(path)?,
            _ => read_text(path, wanted)?,
        };
        listing.into_positions(wanted)
    })
}

/// Every row of a file.
#[derive(Default)]
struct Listing {
    barcodes: Vec<String>,
    places: Vec<[Option<f64>; 2]>,
    in_tissue: Option<Vec<String>>,
    marks: Vec<Mark>,
    /// For a text file.
    lines: Option<Vec<u64>>,
    counts_array_places: bool,
}

impl Listing {
    /// But for the places.
    fn new(
        header: &Row,
        layout: &Layout,
        wanted: Wanted<'_>,
        cells: impl Fn(usize) -> Result<Vec<String>>,
    ) -> Result<Self> {
        // A column called just `tissue` may as well name the organ.
        let names_organ = |flags: &Vec<String>| {
            layout.in_tissue == header.column(&["tissue"]) && flags.iter().all(|cell| flag(cell).is_none())
        };
        Ok(Self {
            barcodes: FieldCells::find(header, &cells)?.map_or_else(|| cells(layout.barcode), |own| Ok(own.names))?,
            in_tissue: layout.in_tissue.map(&cells).transpose()?.filter(|flags| !names_organ(flags)),
            marks: Mark::in_columns(header, wanted.subset, &cells)?,
            counts_array_places: layout.counts_array_places,
            ..Self::default()
        })
    }

    fn rows(&self, wanted: Wanted<'_>) -> Result<Option<Vec<usize>>> {
        if let Some(subset) = wanted.subset {
            return subset.rows_among(&self.barcodes, &self.marks);
        }
        let named =
            |mark: &Mark| (0..mark.values.len()).filter(|&row| Some(&*mark.values[row]) == wanted.sample).collect();
        let sections = self.marks.iter().filter(|mark| mark.weight == Weight::Section && mark.distinct().len() > 1);
        Ok(sections.map(named).find(|rows: &Vec<usize>| !rows.is_empty()))
    }

    fn into_positions(mut self, wanted: Wanted<'_>) -> Result<Positions> {
        let picked = self.rows(wanted)?;
        let rows = picked.clone().unwrap_or_else(|| (0..self.barcodes.len()).collect());
        let place = |row: usize| {
            self.lines.as_ref().map_or_else(|| format!("row {row}"), |lines| format!("line {}", lines[row]))
        };
        let mut own = FxHashSet::with_capacity_and_hasher(rows.len(), Default::default());
        if let Some(&row) = rows.iter().find(|&&row| !own.insert(&self.barcodes[row])) {
            let several = self.marks.iter().find(|mark| mark.distinct().len() > 1);
            let remedy = several.map_or("keep one row per spot".to_owned(), |mark| {
                format!("pick one slice with a `subset` such as {}={}", mark.name, mark.values[row])
            });
            bail!("{}: barcode {:?} occurs twice; {remedy}", place(row), self.barcodes[row]);
        }
        let elsewhere =
            picked.map(|_| self.barcodes.iter().filter(|barcode| !own.contains(barcode)).cloned().collect());
        let (mut found, mut placed) = (Positions { elsewhere, ..Positions::default() }, Vec::new());
        for row in rows {
            let in_tissue = self.in_tissue.as_ref().map(|flags| flags[row].as_str());
            found
                .add(std::mem::take(&mut self.barcodes[row]), in_tissue, self.places[row])
                .with_context(|| place(row))?;
            placed.resize(found.barcodes.len(), row);
        }
        ensure!(!found.barcodes.is_empty(), "no spot in it has a position on the tissue");
        found.marks = self.marks.iter().map(|mark| mark.select(&placed)).collect();
        if self.counts_array_places {
            to_true_distances(found.positions.iter_mut().collect());
        }
        if let Some(subset) = wanted.subset {
            subset.respell(found.barcodes.iter_mut().chain(&mut found.off_tissue));
        }
        Ok(found)
    }
}

fn read_outlines(path: &Path) -> Result<Listing> {
    let cells = outlines::read(path)?.into_iter();
    let (barcodes, places) = cells.map(|cell| (cell.barcode, cell.centre.map_or([None; 2], |xy| xy.map(Some)))).unzip();
    Ok(Listing { barcodes, places, ..Listing::default() })
}

fn read_table(path: &Path, wanted: Wanted<'_>) -> Result<Listing> {
    storage::check_size(path)?;
    let table = Table::read_any(path)?;
    let header = Row { line: 0, cells: table.names().map(str::to_owned).collect() };
    let layout = Layout::from_header(&header)
        .or_else(|| Layout::from_kinds(&header, |column| table.holds_numbers(header.cell(column))));
    let layout = layout.with_context(|| layout::unknown(&header))?;
    let [x, y] = layout.coordinates.map(|column| table.numbers::<Float64Type>(header.cell(column)));
    let places = x?.into_iter().zip(y?).map(|(x, y)| [x, y].map(|value| value.filter(|value| value.is_finite())));
    let cells = |column: usize| match header.cell(column) {
        name if column == layout.barcode => table.required_strings(name),
        name => Ok(table.strings(name)?.into_iter().map(Option::unwrap_or_default).collect()),
    };
    Ok(Listing { places: places.collect(), ..Listing::new(&header, &layout, wanted, cells)? })
}

fn read_text(path: &Path, wanted: Wanted<'_>) -> Result<Listing> {
    let mut table = Delimited::read_for(path, wanted.sample)?;
    let (layout, header) = match table.take_header(|row| Layout::from_header(row).is_some())? {
        Some(header) => (Layout::from_header(&header).context("the header changed")?, header),
        None => (Layout::from_content(&mut table.rows)?, Row { line: 0, cells: Vec::new() }),
    };
    table.rows.retain(|row| !is_total(row.cell(layout.barcode)));
    // Where semicolons part the cells, a point may group thousands.
    for mark in [','].into_iter().chain((table.separator == b';').then_some('.')) {
        check_grouping(&table.rows, layout.coordinates, mark)?;
    }
    let place = |row: &Row| {
        let (barcode, cells) = (row.cell(layout.barcode), layout.coordinates.map(|column| row.cell(column)));
        ensure!(
            !barcode.is_empty() && !layout.coordinates.contains(&layout.barcode),
            "line {}: there is no barcode; name the columns barcode, x and y",
            row.line
        );
        let (is_whole, place) = (row.cells.len() > layout.coordinates[0].max(layout.coordinates[1]), cells.map(number));
        ensure!(
            place.iter().zip(cells).all(|(value, cell)| value.is_some() || (is_whole && is_missing(cell))),
            "line {}: the position of {barcode:?} is {:?}, {:?}; give two numbers, or remove the line",
            row.line,
            cells[0],
            cells[1]
        );
        Ok(place)
    };
    let cells = |column: usize| Ok(table.rows.iter().map(|row| row.cell(column).to_owned()).collect());
    Ok(Listing {
        places: table.rows.iter().map(place).collect::<Result<_>>()?,
        lines: Some(table.rows.iter().map(|row| row.line).collect()),
        ..Listing::new(&header, &layout, wanted, cells)?
    })
}

/// Whether a file's header has one of these columns, as `column_key` spells them.
pub fn has_column(path: &Path, names: &[&str]) -> bool {
    let has = || {
        if Signature::of(path)?.is_table() {
            let cells = storage::read_schema(path)?.fields().iter().map(|field| field.name().clone()).collect();
            return Ok(Row { line: 0, cells }.column(names).is_some());
        }
        Ok(Delimited::parse(&first_lines(path)?.join("\n"))?.rows.iter().any(|row| row.column(names).is_some()))
    };
    // The reader will say what is wrong with a file that does not open.
    guarded(has).unwrap_or(true)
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

/// Visium numbers a hexagonal array so that row plus column is always even. The result is in spot pitches.
pub(super) fn to_true_distances(positions: Vec<&mut Position>) {
    let is_hexagonal = positions.iter().all(|[column, row]| (column + row).rem_euclid(2.0) == 0.0)
        && positions.iter().any(|[_, row]| (row - positions[0][1]).rem_euclid(2.0) == 1.0);
    if is_hexagonal && positions.len() > 6 {
        positions.into_iter().for_each(|[column, row]| (*column, *row) = (*column / 2.0, *row * 0.75f64.sqrt()));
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
