//! Small tables as Excel, R and pandas save them, or as people type them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::column_key;

/// In order of preference when two fit equally well. A comma may be a decimal mark, so it comes late.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
const LINES_SNIFFED: usize = 200;
/// A header may stand under this many rows of titles and notes.
const HEADER_DEPTH: usize = 20;

#[derive(Clone, Debug)]
pub struct Row {
    pub line: u64,
    /// Trimmed.
    pub cells: Vec<String>,
}

impl Row {
    /// A cell past the row's end is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The column whose header is the earliest possible of `names`, which are [`column_key`]s.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.cells.iter().position(|cell| column_key(cell) == *name))
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The rows of a table that hold anything, without comments.
pub struct Delimited {
    pub rows: Vec<Row>,
    pub separator: u8,
}

impl Delimited {
    pub fn read(path: &Path) -> Result<Self> {
        let text = super::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
        let mut best = (0, b',');
        for separator in SEPARATORS {
            let fit = fit(&split(&text, separator, LINES_SNIFFED)?);
            // Spaces also occur within names and titles, so they must fit much better.
            if fit > best.0 * if separator == b' ' { 2 } else { 1 } {
                best = (fit, separator);
            }
        }
        let rows = split(&text, best.1, usize::MAX)?;
        if let Some(row) = rows.iter().find(|row| row.cells.iter().any(|cell| cell.contains('\n'))) {
            bail!("line {}: a quoted cell runs over several lines; close the quote or remove the line break", row.line);
        }
        ensure!(!rows.is_empty(), "the file is empty");
        Ok(Self { rows, separator: best.1 })
    }

    /// Removes and returns the first row that `is_header` accepts, and drops the titles above it.
    pub fn take_header(&mut self, is_header: impl Fn(&Row) -> bool) -> Result<Option<Row>> {
        let Some(place) = self.rows.iter().take(HEADER_DEPTH).position(is_header) else {
            return Ok(None);
        };
        let mut header = self.rows.drain(..=place).next_back().expect("the range includes the header");
        // Tables joined with `cat` repeat their header.
        self.rows.retain(|row| row.cells != header.cells);
        // R's write.table puts no name over the row names.
        let longer = header.cells.len() + 1;
        if self.rows.iter().all(|row| row.cells.len() == longer) && self.rows.iter().any(|row| row.width() == longer) {
            header.cells.insert(0, String::new());
        }
        if let Some(row) = self.rows.iter().find(|row| row.width() > header.cells.len()) {
            bail!(
                "line {}: {} cells under a header of {}; put quotes around any cell that holds {:?}",
                row.line,
                row.width(),
                header.cells.len(),
                char::from(self.separator)
            );
        }
        Ok(Some(header))
    }
}

/// How many rows have the commonest number of cells, among rows of two or more.
fn fit(rows: &[Row]) -> usize {
    let mut rows_by_width = FxHashMap::default();
    for row in rows.iter().filter(|row| row.cells.len() > 1) {
        *rows_by_width.entry(row.cells.len()).or_insert(0) += 1;
    }
    rows_by_width.into_values().max().unwrap_or(0)
}

fn split(text: &str, separator: u8, most_rows: usize) -> Result<Vec<Row>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records().take(most_rows) {
        let record = record?;
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        // The reader's position is where it began to look, before any empty lines.
        let (line, byte) = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let skipped = text.as_bytes()[byte..].iter().take_while(|&&letter| letter == b'\n').count();
        let row = Row { line: line + skipped as u64, cells: cells.map(|cell| unquoted(cell).to_owned()).collect() };
        let is_comment = row.cell(0).starts_with("# ") || (row.width() == 1 && row.cell(0).starts_with('#'));
        if row.width() > 0 && !is_comment {
            rows.push(row);
        }
    }
    Ok(rows)
}

/// In `a, "b"` the quotes do not open the cell, so the CSV reader leaves them.
fn unquoted(cell: &str) -> &str {
    let quoted = cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
    quoted.unwrap_or(cell).trim()
}
