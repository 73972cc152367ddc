//! `import-labels`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::Stage;
use crate::core::{BarcodeIndex, Labels, Spots, examples};
use crate::formats::in_file;
use crate::formats::labels::{self, LabelFile, LabelRow};
use crate::formats::tables::{Kind, Outputs, per_spot};

/// Lines up users' labels with the spots of a run.
///
/// A spot that no file names, or whose label is empty or NA, is unlabelled.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  import-labels --spots pca.parquet --output labels.parquet E11=E11.h5ad E13=regions.csv"
)]
pub struct ImportLabels {
    /// One slice's h5ad or table of barcode and label; or one table of sample, barcode and label
    #[arg(value_name = "SAMPLE=FILE | TABLE", value_parser = Source::parse)]
    sources: Vec<Source>,
    /// The spots to label
    #[arg(long, value_name = "pca.parquet | S.slice")]
    spots: PathBuf,
    /// The table to write
    #[arg(long, value_name = "labels.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The column of a table, or of an h5ad's obs, that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
}

#[derive(Clone)]
struct Source {
    sample: Option<String>,
    path: PathBuf,
}

impl Source {
    /// Both a name and a path may hold `=`, so the split is where an existing file begins.
    fn parse(text: &str) -> Result<Self, String> {
        let mut splits = text.match_indices('=').map(|(place, _)| (&text[..place], &text[place + 1..]));
        let split = splits.clone().find(|(_, path)| Path::new(path).exists()).or(splits.next());
        Ok(match split.filter(|_| !Path::new(text).exists()) {
            Some((sample, path)) => Self { sample: Some(sample.to_owned()), path: path.into() },
            None => Self { sample: None, path: text.into() },
        })
    }
}

impl Stage for ImportLabels {
    const NAME: &str = "import-labels";
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        [self.spots.as_path()].into_iter().chain(self.sources.iter().map(|source| source.path.as_path())).collect()
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let spots = per_spot::read_spots(&self.spots)?;
        let (mut assigned, mut without_column) = (Assigned::new(&spots), Vec::new());
        for source in &self.sources {
            match labels::read(&source.path, self.settings.label_column.as_deref())? {
                LabelFile::Rows(rows) => in_file(&source.path, || assigned.add(source.sample.as_deref(), &rows))?,
                LabelFile::Unlabelled { columns } => {
                    without_column.push(format!("{} has {}", source.path.display(), examples(columns)))
                }
            }
        }
        if let Some(column) = &self.settings.label_column {
            ensure!(
                without_column.len() < self.sources.len(),
                "no file has the --label-column {column:?}; {}",
                without_column.join("; ")
            );
        } else if !without_column.is_empty() && without_column.len() == self.sources.len() {
            info!("no matrix has a column `label`; --label-column names another ({})", without_column[0]);
        }
        let labels = Labels::from_names(&assigned.labels);
        for (sample, rows) in spots.samples.iter().zip(&assigned.rows_by_slice) {
            info!(
                "{sample}: {} of {} spots have a label",
                rows.iter().filter(|&&row| labels.codes[row].is_some()).count(),
                rows.len()
            );
        }
        outputs.table(&self.output, Kind::Labels, per_spot::label_columns(&spots, &labels))
    }
}

struct Assigned<'a> {
    spots: &'a Spots,
    rows_by_slice: Vec<Vec<usize>>,
    barcodes_by_slice: Vec<BarcodeIndex>,
    labels: Vec<Option<String>>,
}

impl<'a> Assigned<'a> {
    fn new(spots: &'a Spots) -> Self {
        let rows_by_slice = spots.rows_by_slice();
        let index =
            |rows: &Vec<usize>| BarcodeIndex::new(&rows.iter().map(|&row| &spots.barcodes[row]).collect::<Vec<_>>());
        Self {
            spots,
            barcodes_by_slice: rows_by_slice.iter().map(index).collect(),
            rows_by_slice,
            labels: vec![None; spots.len()],
        }
    }

    fn add(&mut self, sample: Option<&str>, entries: &[LabelRow]) -> Result<()> {
        let samples = &self.spots.samples;
        if let Some(sample) = sample {
            ensure!(
                samples.iter().any(|known| known == sample),
                "there is no sample {sample:?} among the spots' ({})",
                examples(samples)
            );
        }
        // One table for all slices may be given for each of them. A slice's own table may call it by another name.
        let names_samples = sample.is_none() || entries.iter().any(|entry| entry.sample != entries[0].sample);
        let named = |entry: &'_ LabelRow| entry.sample.clone().filter(|_| names_samples);
        let own: Vec<&LabelRow> = entries
            .iter()
            .filter(|entry| sample.zip(named(entry)).is_none_or(|(given, named)| given == named))
            .collect();
        ensure!(
            own.len() == entries.len() || !own.is_empty(),
            "its `sample` column never says {:?}",
            sample.unwrap_or("")
        );

        let mut matched = 0;
        for entry in &own {
            let at_line = entry.line.map_or(String::new(), |line| format!("line {line}: "));
            let row = match self.rows_of(sample.or(entry.sample.as_deref()), &entry.barcode)[..] {
                [] => continue,
                [row] => row,
                _ => bail!(
                    "{at_line}barcode {:?} is in several slices; add a `sample` column, or give the file as SAMPLE=FILE",
                    entry.barcode
                ),
            };
            matched += 1;
            match (&self.labels[row], &entry.label) {
                (Some(old), Some(new)) if old != new => {
                    bail!("{at_line}barcode {:?} is labelled both {old:?} and {new:?}; keep one", entry.barcode)
                }
                (None, label) => self.labels[row].clone_from(label),
                _ => {}
            }
        }
        let candidates =
            (0..self.spots.len()).filter(|&row| sample.is_none_or(|sample| self.spots.sample_of(row) == sample));
        ensure!(
            own.is_empty() || 2 * matched >= own.len().min(candidates.clone().count()),
            "only {matched} of its {} barcodes ({}) are among the spots' ({}, in samples {}); give the labels of these slices",
            own.len(),
            examples(own.iter().map(|entry| &entry.barcode)),
            examples(candidates.map(|row| &self.spots.barcodes[row])),
            examples(samples)
        );
        Ok(())
    }

    /// The rows that have this barcode, in one sample or in any.
    fn rows_of(&self, sample: Option<&str>, barcode: &str) -> Vec<usize> {
        let slices = (0..self.spots.samples.len())
            .filter(|&slice| sample.is_none_or(|sample| self.spots.samples[slice] == sample));
        slices
            .filter_map(|slice| {
                Some(self.rows_by_slice[slice][self.barcodes_by_slice[slice].find(barcode.as_bytes())? as usize])
            })
            .collect()
    }
}
