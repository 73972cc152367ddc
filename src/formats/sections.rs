//! What tells apart the sections that were stacked in one file: a column, or a tag on the barcodes.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::subset::Subset;
use super::text::{Row, column_key, label};

/// Headers as `column_key` spells them. The first [`NAMING_SECTIONS`] say so outright; the rest often do.
pub const COLUMNS: &[&str] = &[
    "sample",
    "sampleid",
    "samplename",
    "slice",
    "sliceid",
    "slicename",
    "section",
    "sectionid",
    "library",
    "libraryid",
    "slide",
    "slideid",
    "capturearea",
    "bregma",
    "batch",
    "origident",
    "replicate",
    "donor",
    "patient",
];
const NAMING_SECTIONS: usize = 14;
/// What a subset calls the parts of a barcode.
pub const TAGS: [&str; 2] = ["prefix", "suffix"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A sequenced barcode's tag, which names its library.
    Library,
    /// A column whose name says that it holds sections.
    Section,
    /// It may tell sections apart, or parts of one.
    Hint,
}

/// A value for each spot.
#[derive(Clone, Debug)]
pub struct Mark {
    /// As a subset names it.
    pub name: String,
    pub values: Vec<String>,
    pub weight: Weight,
}

impl Mark {
    /// A table's columns that may name sections, and the one that the subset names.
    pub fn in_columns(
        header: &Row,
        subset: Option<&Subset>,
        cells: impl Fn(usize) -> Result<Vec<String>>,
    ) -> Result<Vec<Self>> {
        let mark = |(column, name): (usize, &String)| {
            let known = COLUMNS.iter().position(|known| *known == column_key(name));
            let weight =
                if known.is_some_and(|place| place < NAMING_SECTIONS) { Weight::Section } else { Weight::Hint };
            (known.is_some() || subset.is_some_and(|subset| subset.names(name))).then(|| {
                let values = cells(column)?.iter().map(|cell| label(cell).unwrap_or_default()).collect();
                Ok(Self { name: name.clone(), values, weight })
            })
        };
        header.cells.iter().enumerate().filter_map(mark).collect()
    }

    /// The tags that `spaceranger aggr`, anndata, Seurat and ArchR give each library's barcodes.
    pub fn on_barcodes(barcodes: &[String]) -> Vec<Self> {
        let are_sequenced = barcodes.iter().all(|barcode| bases_in(barcode).is_some());
        let mark = |side: usize| Self {
            name: TAGS[side].to_owned(),
            values: barcodes.iter().map(|barcode| tags(barcode)[side].to_owned()).collect(),
            weight: if are_sequenced { Weight::Library } else { Weight::Hint },
        };
        let mut marks = if are_sequenced { vec![mark(0), mark(1)] } else { Vec::new() };
        if !are_sequenced {
            // Other names are tagged only if the same ones come again under a few numbers.
            let stems: Option<FxHashSet<&str>> = barcodes.iter().map(|barcode| Some(numbered(barcode)?.0)).collect();
            let stems = stems.map(|stems| stems.len()).filter(|stems| 4 * stems <= 3 * barcodes.len());
            marks.extend(stems.and_then(|stems| Some(mark(1)).filter(|mark| 10 * mark.distinct().len() <= stems)));
        }
        // A tag that is each spot's own, such as its place, names no library.
        marks.retain(|mark| 2 * mark.distinct().len() <= barcodes.len());
        marks
    }

    pub fn distinct(&self) -> BTreeSet<&str> {
        self.values.iter().map(String::as_str).filter(|value| !value.is_empty()).collect()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            values: rows.iter().map(|&row| self.values[row].clone()).collect(),
            weight: self.weight,
        }
    }
}

/// From the first to the last run of bases that is long enough to be a sequenced barcode.
pub fn bases_in(name: &str) -> Option<Range<usize>> {
    const FEWEST: usize = 8;
    let (mut found, mut start) = (None::<Range<usize>>, 0);
    for run in name.as_bytes().split(|letter| !matches!(letter, b'A' | b'C' | b'G' | b'T' | b'N')) {
        if run.len() >= FEWEST {
            found = Some(found.map_or(start, |earlier| earlier.start)..start + run.len());
        }
        start += run.len() + 1;
    }
    found
}

/// What stands before a barcode and after it: `E11` and `2` in `E11_ACGTACGT-2`.
pub fn tags(barcode: &str) -> [&str; 2] {
    match bases_in(barcode) {
        Some(bases) => {
            [&barcode[..bases.start], &barcode[bases.end..]].map(|tag| tag.trim_matches(['_', '#', ':', '-', '.']))
        }
        None => {
            [barcode.split_once(['#', '_']).map_or("", |parts| parts.0), numbered(barcode).map_or("", |parts| parts.1)]
        }
    }
}

/// A name and the number after its last dash.
pub fn numbered(barcode: &str) -> Option<(&str, &str)> {
    barcode.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok())
}
