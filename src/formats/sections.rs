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
/// These too may name sections, but say nothing unless their spots lie on top of each other.
const SOURCES: &[&str] =
    &["dataset", "specimen", "experiment", "animal", "mouse", "embryo", "subject", "file", "source"];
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
    /// Most often it means something else.
    Faint,
}

impl Weight {
    fn of_column(name: &str) -> Option<Self> {
        // Such as `brain_section_label`, but not `library_size`.
        let words: Vec<String> = name.split(['_', ' ', '.']).map(column_key).collect();
        let last = words.iter().rfind(|word| !["id", "name", "label"].contains(&word.as_str()));
        match COLUMNS.iter().position(|known| *known == column_key(name)) {
            Some(place) => Some(if place < NAMING_SECTIONS { Self::Section } else { Self::Hint }),
            None => last
                .is_some_and(|word| [COLUMNS, SOURCES].iter().any(|list| list.contains(&word.as_str())))
                .then_some(Self::Faint),
        }
    }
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
            let is_named = subset.is_some_and(|subset| subset.names(name));
            Weight::of_column(name).or(is_named.then_some(Weight::Faint)).map(|weight| {
                let values = cells(column)?.iter().map(|cell| label(cell).unwrap_or_default()).collect();
                Ok(Self { name: name.clone(), values, weight })
            })
        };
        header.cells.iter().enumerate().filter_map(mark).collect()
    }

    /// The tags that `spaceranger aggr`, anndata, Seurat and ArchR give each library's barcodes.
    pub fn on_barcodes(barcodes: &[String]) -> Vec<Self> {
        let mark = |side: usize, weight| Self {
            name: TAGS[side].to_owned(),
            values: barcodes.iter().map(|barcode| tags(barcode)[side].to_owned()).collect(),
            weight,
        };
        if barcodes.iter().all(|barcode| bases_in(barcode).is_some()) {
            return vec![mark(0, Weight::Library), mark(1, Weight::Library)];
        }
        // Other names are tagged if the same ones come again under a few tags, or if each tag has one stretch of rows.
        let tagged = |side: usize, weight, stem: fn(&str) -> Option<&str>| {
            let stems = barcodes.iter().map(|barcode| stem(barcode)).collect::<Option<FxHashSet<_>>>()?.len();
            let do_repeat = 4 * stems <= 3 * barcodes.len();
            let own = mark(side, if do_repeat { weight } else { Weight::Faint });
            let (tags, stretches) = (own.distinct().len(), own.values.chunk_by(|a, b| a == b).count());
            (10 * tags <= stems && (do_repeat || (side == 1 && stretches == tags))).then_some(own)
        };
        let prefixes = tagged(0, Weight::Faint, |barcode| Some(barcode.split_once(['#', '_'])?.1));
        prefixes.into_iter().chain(tagged(1, Weight::Hint, |barcode| Some(numbered(barcode)?.0))).collect()
    }

    /// A value that is each spot's own, such as its place, names no section.
    pub fn parts_spots(&self) -> bool {
        (2..=self.values.len() / 2).contains(&self.distinct().len())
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
