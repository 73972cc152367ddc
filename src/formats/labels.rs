//! Users' labels: a text table, a Parquet table or a column of an h5ad's `obs`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::signature::Signature;
use super::spot_table::{BARCODE_COLUMNS, Match, Source, SpotFinder, SpotNames, SpotTable};
use super::subset::Subset;
use super::tables::storage;
use super::text::{class, column_key, label};
use super::vendor::{self, Role};
use super::{in_file, matrix};
use crate::core::{Labels, Spots, examples};

const DEFAULT_COLUMN: &str = "label";

/// Where a file has the labels, if not in the usual columns or in all its rows.
#[derive(Clone, Copy, Default)]
pub struct Layout<'a> {
    pub label: Option<&'a str>,
    pub sample: Option<&'a str>,
    /// Picks the slice's rows, in a table that has its column.
    pub subset: Option<&'a Subset>,
}

/// Labels gathered from several files.
pub struct Gathered<'a> {
    finder: SpotFinder<'a>,
    labels: Vec<Option<String>>,
    /// Each matrix that has no column of labels, with the columns that it has. Most slices have none.
    pub unlabelled: Vec<String>,
    /// The words that were taken to say that a spot has no label, such as `UNASSIGNED`.
    pub without_class: BTreeSet<String>,
}

impl<'a> Gathered<'a> {
    pub fn new(spots: &'a Spots) -> Self {
        Self {
            finder: SpotFinder::new(spots),
            labels: vec![None; spots.len()],
            unlabelled: Vec::new(),
            without_class: BTreeSet::new(),
        }
    }

    pub fn labels(&self) -> Labels {
        Labels::from_names(&self.labels)
    }

    /// Adds a file's labels for one sample, or for all.
    pub fn add(&mut self, path: &Path, sample: Option<&str>, layout: Layout<'_>) -> Result<()> {
        let inner = path.is_dir().then(|| vendor::find(path, Role::Matrix, None).ok()).flatten().flatten();
        let path = inner.as_deref().unwrap_or(path);
        in_file(path, || {
            let name = layout.label.unwrap_or(DEFAULT_COLUMN);
            let keys = [column_key(name), column_key(name) + "s"];
            let keys = keys.each_ref().map(String::as_str);
            if path.is_dir() || !matrix::may_hold_labels(path, &keys)? {
                self.unlabelled.push(format!("{} is a matrix without labels", path.display()));
                return Ok(());
            }
            if Signature::of(path)?.is_table() {
                storage::check_size(path)?;
            }
            let table = SpotTable::open_for(path, sample, |row, _| {
                row.column(&keys).or(row.column(BARCODE_COLUMNS)).is_some()
            })?;
            let others = table.value_columns(layout.sample);
            let column = match (table.column(name).or(table.header.column(&keys)), &table.source, others.as_slice()) {
                (Some(column), ..) => column,
                (None, Source::H5ad { .. }, _) => {
                    self.unlabelled.push(format!("{} has: {}", path.display(), table.header.cells.join(", ")));
                    return Ok(());
                }
                (None, source, &[only])
                    if table.header.column(&["x", "y"]) != Some(only)
                        && (layout.label.is_none()
                            || (matches!(source, Source::Text(_)) && table.header.line == 0)) =>
                {
                    only
                }
                _ => bail!(
                    "there is no column {name:?} among {}; name the labels' column with --label-column",
                    examples(&table.header.cells)
                ),
            };
            let samples = &self.finder.spots.samples;
            let unknown =
                || format!("there is no sample {:?} among the spots' ({})", sample.unwrap_or(""), examples(samples));
            let slice = sample.map(|sample| self.finder.slice_named(sample).with_context(unknown)).transpose()?;
            let (mut names, cells) = (table.spot_names(layout.sample)?, table.strings(column)?);
            let mut rows: Vec<usize> = (0..cells.len()).collect();
            if let Some(subset) = layout.subset.filter(|subset| table.column(&subset.column).is_some()) {
                rows = subset.rows(&table)?;
                names = SpotNames {
                    samples: None,
                    barcodes: rows.iter().map(|&row| names.barcodes[row].clone()).collect(),
                };
            }
            layout.subset.into_iter().for_each(|subset| subset.respell(&mut names.barcodes));
            let matches = self.finder.find(&names, slice);
            self.review(&names, &matches, slice)?;
            for ((found, barcode), row) in matches.into_iter().zip(&names.barcodes).zip(rows) {
                let own = cells[row].as_deref().and_then(class);
                if own.is_none() {
                    self.without_class.extend(cells[row].as_deref().and_then(label));
                }
                self.set(found, own).with_context(|| format!("{}: barcode {barcode:?}", table.place(row)))?;
            }
            Ok(())
        })
    }

    fn set(&mut self, found: Match, label: Option<String>) -> Result<()> {
        match (found, label) {
            (Match::Ambiguous, _) => bail!(
                "it is in several slices; add a `sample` column with their names, or give the file as SAMPLE=FILE"
            ),
            (Match::Spot(spot), Some(new)) => match &self.labels[spot] {
                Some(old) if *old != new => bail!("it is labelled both {old:?} and {new:?}; keep one"),
                _ => self.labels[spot] = Some(new),
            },
            _ => {}
        }
        Ok(())
    }

    /// Refuses a file that is not about these spots.
    fn review(&self, names: &SpotNames, matches: &[Match], slice: Option<usize>) -> Result<()> {
        let spots = self.finder.spots;
        let count = |kind: Match| matches.iter().filter(|&&found| found == kind).count();
        let own = matches.len() - count(Match::Elsewhere);
        let (matched, samples) = (own - count(Match::None), names.samples.iter().flatten().collect::<BTreeSet<_>>());
        ensure!(!matches.is_empty(), "there is no row under its header");
        ensure!(
            own > 0,
            "it has rows only for other samples ({}); give this slice's labels, or none",
            examples(samples)
        );
        let candidates = self.finder.rows_in(slice);
        ensure!(
            2 * matched >= own.min(candidates.clone().count()),
            "only {matched} of its {own} barcodes ({}) are among the spots' ({}); give the labels of these slices",
            examples((0..matches.len()).map(|row| names.describe(row))),
            examples(candidates.map(|row| format!("{} {}", spots.sample_of(row), spots.barcodes[row])))
        );
        let strangers: Vec<_> = samples.into_iter().filter(|name| self.finder.slice_named(name).is_none()).collect();
        if slice.is_none() && self.finder.knows_samples_of(names) && !strangers.is_empty() {
            tracing::warn!(
                "the labels of {} are not used: the slices are {}",
                examples(strangers),
                examples(&spots.samples)
            );
        }
        Ok(())
    }
}
