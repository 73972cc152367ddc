//! `column=value`: one slice's rows in a table of several.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::spot_table::SpotTable;
use super::text::label;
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
    /// Ascending, and at least one.
    pub fn rows(&self, table: &SpotTable) -> Result<Vec<usize>> {
        let column = (table.column(&self.column)).with_context(|| {
            format!("there is no column {:?} for the subset; there are: {}", self.column, table.header.cells.join(", "))
        })?;
        let cells: Vec<Option<String>> =
            table.strings(column)?.iter().map(|cell| cell.as_deref().and_then(label)).collect();
        let wanted = label(&self.value);
        let rows: Vec<usize> = (0..cells.len()).filter(|&row| wanted.is_some() && cells[row] == wanted).collect();
        ensure!(
            !rows.is_empty(),
            "no spot has {self}; that column holds {}",
            examples(cells.iter().flatten().collect::<BTreeSet<_>>())
        );
        Ok(rows)
    }
}
