//! `import-design`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

use super::harness::{Resources, Sizes, Stage};
use super::values::NoSettings;
use crate::formats::sheet;
use crate::formats::tables::{Kind, Outputs, design};

/// Writes what the sample sheet says about each slice: its condition, subject and batch, and any other columns.
#[derive(Parser)]
#[command(after_help = "Example:\n  import-design --input samples.csv --output design.parquet")]
pub struct ImportDesign {
    /// The sample sheet. Its columns of files are not read
    #[arg(long, value_name = "samples.csv")]
    input: PathBuf,
    /// The table to write
    #[arg(long, value_name = "design.parquet")]
    output: PathBuf,
}

impl Stage for ImportDesign {
    const NAME: &str = "import-design";
    const RESOURCES: Resources = Resources::Single;
    type Settings = NoSettings;

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.input]
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        20 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        outputs.table(&self.output, Kind::Design, design::columns(&sheet::read_design(&self.input)?))
    }
}
