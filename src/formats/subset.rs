//! `column=value`: one slice's rows in a table of several. The column may be the barcodes' `prefix` or `suffix`.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::sections::{Mark, TAGS, numbered, tags};
use super::spot_table::SpotTable;
use super::text::{column_key, label};
use crate::core::examples;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subset {
    pub column: String,
    value: String,
}

impl FromStr for Subset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('=')
            .map(|(column, value)| [column, value.trim_start_matches('=')].map(|part| part.trim().to_owned()));
        match parts {
            Some([column, value]) if !column.is_empty() && !value.is_empty() => Ok(Self { column, value }),
            _ => Err(format!("the subset {text:?} is not of the form column=value")),
        }
    }
}

impl fmt::Display for Subset {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}={}", self.column, self.value)
    }
}

impl Subset {
    pub fn names(&self, column: &str) -> bool {
        column_key(column) == column_key(&self.column)
    }

    fn side(&self) -> Option<usize> {
        TAGS.iter().position(|tag| self.names(tag))
    }

    /// Whether it picks by a tag on the barcodes.
    pub fn is_of_barcodes(&self) -> bool {
        self.side().is_some()
    }

    pub fn has_tag_of(&self, barcode: &str) -> bool {
        self.side().is_some_and(|side| tags(barcode)[side] == self.value)
    }

    /// Ascending, and at least one.
    pub fn rows(&self, table: &SpotTable) -> Result<Vec<usize>> {
        let column = (table.column(&self.column)).with_context(|| {
            format!("there is no column {:?} for the subset; there are: {}", self.column, table.header.cells.join(", "))
        })?;
        self.matching(table.strings(column)?.iter().map(|cell| cell.as_deref().unwrap_or("")))
    }

    /// The same among some spots, if they have its column or differ in its tag.
    pub fn rows_among(&self, barcodes: &[String], marks: &[Mark]) -> Result<Option<Vec<usize>>> {
        if let Some(mark) = marks.iter().find(|mark| self.names(&mark.name)) {
            return self.matching(mark.values.iter().map(String::as_str)).map(Some);
        }
        let Some(side) = self.side() else { return Ok(None) };
        let mut own = barcodes.iter().map(|barcode| tags(barcode)[side]);
        let (all, first) = (own.clone(), own.next());
        own.any(|tag| Some(tag) != first).then(|| self.matching(all)).transpose()
    }

    fn matching<'a>(&self, cells: impl Iterator<Item = &'a str>) -> Result<Vec<usize>> {
        let (cells, wanted): (Vec<Option<String>>, _) = (cells.map(label).collect(), label(&self.value));
        let rows: Vec<usize> = (0..cells.len()).filter(|&row| wanted.is_some() && cells[row] == wanted).collect();
        ensure!(
            !rows.is_empty(),
            "no spot has {self}; that column holds {}",
            examples(cells.iter().flatten().collect::<BTreeSet<_>>())
        );
        Ok(rows)
    }

    /// A section's own files end their barcodes in `-1` or nothing. This gives them the suffix that they have in the stack.
    pub fn respell<'a>(&self, barcodes: impl IntoIterator<Item = &'a mut String>) {
        let mut barcodes: Vec<&mut String> = barcodes.into_iter().collect();
        let all_end_in = |suffix: &str| barcodes.iter().all(|barcode| tags(barcode)[1] == suffix);
        if self.names(TAGS[1]) && (all_end_in("1") || all_end_in("")) {
            for barcode in &mut barcodes {
                **barcode = format!("{}-{}", numbered(barcode).map_or(barcode.as_str(), |parts| parts.0), self.value);
            }
        }
    }
}
