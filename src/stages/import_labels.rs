//! `import-labels`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage};
use super::values::{SliceFile, Subsets};
use crate::core::examples;
use crate::formats::extent::Extent;
use crate::formats::fingerprint;
use crate::formats::labels::{Gathered, Layout};
use crate::formats::matrix::Format;
use crate::formats::tables::{Kind, Outputs, per_spot};

/// Lines up users' labels with the spots of a run.
///
/// A spot that no file names, or whose label is empty, NA or a word such as UNASSIGNED, is unlabelled.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  import-labels --spots pca.parquet --output labels.parquet E11=E11.h5ad E13=regions.csv"
)]
pub struct ImportLabels {
    /// One slice's h5ad or table of barcode and label; or one table of sample, barcode and label
    #[arg(value_name = "SAMPLE=FILE | TABLE", value_parser = SliceFile::parse)]
    sources: Vec<SliceFile>,
    /// The spots to label
    #[arg(long, value_name = "pca.parquet | S.slice")]
    spots: PathBuf,
    #[command(flatten)]
    subsets: Subsets,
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

impl Stage for ImportLabels {
    const NAME: &str = "import-labels";
    const HASHES_INPUTS: bool = false;
    const RESOURCES: Resources = Resources::Single;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        [self.spots.as_path()].into_iter().chain(self.sources.iter().map(|source| source.path.as_path())).collect()
    }

    fn sizes(&self) -> Sizes {
        Sizes::of(&[&self.spots])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let tables = self.sources.iter().filter(|source| matches!(Format::of(&source.path), Ok(None)));
        400 * sizes.spots + 20 * tables.map(|source| Extent::of(&source.path).text_bytes).max().unwrap_or(0)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let spots = per_spot::read_spots(&self.spots)?;
        let (mut gathered, column) = (Gathered::new(&spots), self.settings.label_column.as_deref());
        for source in &self.sources {
            let subset = self.subsets.of(source.sample.as_deref())?;
            gathered.add(
                &source.path,
                source.sample.as_deref(),
                Layout { label: column, sample: None, subset: subset.as_ref() },
            )?;
        }
        if let Some(example) = gathered.unlabelled.first().filter(|_| gathered.unlabelled.len() == self.sources.len()) {
            ensure!(column.is_none(), "no file has the --label-column {:?}; {example}", column.unwrap_or(""));
            info!("no matrix has a column `label`; --label-column names another ({example})");
        }
        if !gathered.without_class.is_empty() {
            info!("spots marked {} count as unlabelled", examples(&gathered.without_class));
        }
        let labels = gathered.labels();
        let mut spellings: Vec<(String, &String)> =
            labels.names.iter().map(|name| (name.to_lowercase(), name)).collect();
        spellings.sort_unstable();
        if let Some(pair) = spellings.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            warn!("the labels {:?} and {:?} differ only in case, and count as two", pair[0].1, pair[1].1);
        }
        info!("{} labels: {}", labels.names.len(), examples(&labels.names));
        for (sample, rows) in spots.samples.iter().zip(spots.rows_by_slice()) {
            info!(
                "{sample}: {} of {} spots have a label",
                rows.iter().filter(|&&row| labels.codes[row].is_some()).count(),
                rows.len()
            );
        }
        // The labels may be a small part of a large matrix file.
        outputs.inputs = vec![fingerprint::of_value(&(&spots.barcodes, &labels.names, &labels.codes))];
        outputs.table(&self.output, Kind::Labels, per_spot::label_columns(&spots, &labels))
    }
}
