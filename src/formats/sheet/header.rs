//! Which of the sheet's columns is which.

use anyhow::{Result, bail, ensure};

use super::{COLUMNS, TILED};
use crate::core::Design;
use crate::formats::text::{Row, column_key};

/// Within a slip of a known column's name, but words that a sheet may well have.
const OTHER_WORDS: [&str; 9] =
    ["bath", "catch", "hatch", "match", "patch", "cognition", "conduction", "portions", "simple"];

pub struct Header {
    known: Vec<(&'static str, usize)>,
    /// The user's own columns, each with its place.
    pub others: Vec<(String, usize)>,
}

fn known_names() -> impl Iterator<Item = &'static str> {
    COLUMNS.into_iter().chain(Design::COLUMNS).chain([TILED])
}

/// In any letter case, singular or plural.
pub fn known_column(name: &str) -> Option<&'static str> {
    let key = column_key(name);
    known_names().find(|&known| known.trim_end_matches('s') == key.trim_end_matches('s') || key == format!("{known}es"))
}

impl Header {
    pub fn new(row: &Row) -> Result<Self> {
        let mut header = Self { known: Vec::new(), others: Vec::new() };
        for (place, name) in row.cells.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            match known_column(name) {
                Some(known) => {
                    ensure!(header.place(known).is_none(), "line {}: column {name:?} occurs twice; keep one", row.line);
                    header.known.push((known, place));
                }
                None => header.others.push((name.clone(), place)),
            }
        }
        for (name, _) in &header.others {
            let mut absent = known_names().filter(|&known| known != TILED && header.place(known).is_none());
            if let Some(meant) = absent.find(|known| is_misspelling(name, known)) {
                bail!("line {}: column {name:?} looks like a misspelling of `{meant}`; correct or rename it", row.line);
            }
        }
        Ok(header)
    }

    fn place(&self, column: &str) -> Option<usize> {
        self.known.iter().find(|(name, _)| *name == column).map(|&(_, place)| place)
    }

    /// Empty if the sheet lacks this known column.
    pub fn cell<'a>(&self, row: &'a Row, column: &str) -> &'a str {
        self.place(column).map_or("", |place| row.cell(place))
    }
}

fn is_misspelling(name: &str, known: &str) -> bool {
    let key = column_key(name);
    // Such as `n_peaks` or `nFragments`.
    let is_a_count = key.strip_prefix('n').and_then(known_column).is_some();
    strsim::damerau_levenshtein(known, &key) <= known.len() / 4 && !is_a_count && !OTHER_WORDS.contains(&key.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(names: &str) -> Result<Header> {
        Header::new(&Row { line: 1, cells: names.split(',').map(str::to_owned).collect() })
    }

    #[test]
    fn slips_are_caught_and_ordinary_columns_are_not() {
        for slip in ["conditon", "Condtions", "subjet", "subejct", "bacth", "btch", "lables", "postions", "peeks"] {
            assert!(header(&format!("sample,matrix,{slip}")).is_err(), "{slip}");
        }
        let ordinary = "age,sex,weeks,level,patch,match,cognition,n_peaks,nFragments,sample_id,section,batch2,sample2";
        let header = header(&format!("Sample,matrix,Batches,{ordinary}")).unwrap();
        assert_eq!((header.others.len(), header.place("batch")), (13, Some(2)));
    }
}
