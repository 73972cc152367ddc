//! Small tables as Excel, R and pandas save them, also in workbooks, or as people type them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{column_key, workbook};
use crate::formats::signature::Signature;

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

/// The rows of a table that hold anything, without remarks.
#[derive(Default)]
pub struct Delimited {
    pub rows: Vec<Row>,
    pub separator: u8,
    /// The lines of the rows that start with `#` outside quotes.
    marked: FxHashSet<u64>,
}

impl Delimited {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_for(path, None)
    }

    /// A workbook may have a worksheet for each slice.
    pub fn read_for(path: &Path, sample: Option<&str>) -> Result<Self> {
        if Signature::of(path)? == Signature::Zip {
            workbook::read(path, sample)
        } else {
            Self::parse(&super::read(path)?)
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // A remark may hold anything, such as a quote that never closes.
        let text: Vec<&str> = text.split('\n').map(|line| if line.starts_with("# ") { "" } else { line }).collect();
        let (text, mut best) = (text.join("\n"), (0, b','));
        for separator in SEPARATORS {
            let fit = Self::split(&text, separator, LINES_SNIFFED)?.fit();
            // Spaces also occur within names and titles, so they must fit much better.
            if fit > best.0 * if separator == b' ' { 2 } else { 1 } {
                best = (fit, separator);
            }
        }
        let table = Self::split(&text, best.1, usize::MAX)?;
        if let Some(row) = table.rows.iter().find(|row| row.cells.iter().any(|cell| cell.contains('\n'))) {
            bail!("line {}: a quoted cell runs over several lines; close the quote or remove the line break", row.line);
        }
        ensure!(!table.rows.is_empty(), "the file is empty");
        Ok(table)
    }

    /// Whether a `#` before it switches the row off. In quotes, as in `"#1"`, it is part of a name.
    pub fn is_comment(&self, row: &Row) -> bool {
        self.marked.contains(&row.line)
    }

    /// Removes and returns the first row that `is_header` accepts, and drops the titles above it.
    pub fn take_header(&mut self, is_header: impl Fn(&Row) -> bool) -> Result<Option<Row>> {
        let mut uncommented = self.rows.iter().filter(|row| !self.is_comment(row));
        let last_line = uncommented.nth(HEADER_DEPTH - 1).map_or(u64::MAX, |row| row.line);
        // A header may start with `#` too, but one that does not is the real one.
        let candidates = || self.rows.iter().take_while(|row| row.line <= last_line);
        let plain = candidates().position(|row| !self.is_comment(row) && is_header(row));
        let Some(place) = plain.or_else(|| candidates().position(&is_header)) else {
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
        if let Some(row) = self.rows.iter().find(|row| row.width() > header.cells.len() && !self.is_comment(row)) {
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

    /// How many rows have the commonest number of cells, among rows of two or more.
    fn fit(&self) -> usize {
        let (mut rows_by_width, all_are_marked) = (FxHashMap::default(), self.marked.len() == self.rows.len());
        for row in self.rows.iter().filter(|row| row.cells.len() > 1 && (all_are_marked || !self.is_comment(row))) {
            *rows_by_width.entry(row.cells.len()).or_insert(0) += 1;
        }
        rows_by_width.into_values().max().unwrap_or(0)
    }

    /// Comments do not count towards `most_rows`.
    fn split(text: &str, separator: u8, most_rows: usize) -> Result<Self> {
        let mut table = Self { separator, ..Self::default() };
        for record in cell_reader(text.as_bytes(), separator).records() {
            let record = record?;
            let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
            // The reader's position is where it began to look, before any empty lines.
            let (line, byte) = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
            let skipped = text.as_bytes()[byte..].iter().take_while(|&&letter| letter == b'\n').count();
            let row = Row { line: line + skipped as u64, cells: cells.map(|cell| unquoted(cell).to_owned()).collect() };
            table.push(row, text.as_bytes()[byte..].trim_ascii_start().starts_with(b"#"));
            if table.rows.len() - table.marked.len() >= most_rows {
                break;
            }
        }
        Ok(table)
    }

    /// Keeps the row unless it is empty or a remark.
    pub(super) fn push(&mut self, row: Row, is_marked: bool) {
        let is_remark =
            (is_marked && row.cell(0).starts_with("# ")) || (row.width() == 1 && row.cell(0).starts_with('#'));
        if row.width() > 0 && !is_remark {
            self.marked.extend(is_marked.then_some(row.line));
            self.rows.push(row);
        }
    }
}

/// For rows of any length, of which none is taken for a header.
pub fn cell_reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

/// In `a, "b"` the quotes do not open the cell, so the CSV reader leaves them.
fn unquoted(cell: &str) -> &str {
    let quoted = cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
    quoted.unwrap_or(cell).trim()
}
