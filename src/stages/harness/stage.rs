//! What a stage declares.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser};
use serde::Serialize;

use super::memory::Sizes;
use crate::formats::tables::Outputs;

/// Its flags are its ports, but for the settings. Which are optional, and which take several files, is clap's to say.
pub trait Stage: Parser + 'static {
    /// The binary's name, and its section's in the settings file.
    const NAME: &str;
    /// The settings in which `--preset paper` differs from the defaults.
    const PAPER: &[(&str, &str)] = &[];
    /// The flags that name a file or folder to write.
    const OUTPUTS: &[&str] = &["output"];
    /// The flags that name a folder in which it writes an output for each slice, and may find other files.
    const FILLS: &[&str] = &[];
    /// The suffix of an output that is not one of our tables.
    const WRITES: &str = "parquet";
    /// If not, `run` records the hash of the part that it reads.
    const HASHES_INPUTS: bool = true;
    /// Whether its inputs may rightly come from different runs.
    const MIXES_RUNS: bool = false;
    const RESOURCES: Resources;

    /// The flags that affect the outputs' content. Each is also a key of the settings file.
    type Settings: Args + Serialize;

    fn inputs(&self) -> Vec<&Path>;

    fn sizes(&self) -> Sizes {
        Sizes::of(&self.inputs())
    }

    /// About the most bytes that `run` will hold. The driver's schedule and the workflows' requests follow from it.
    fn memory(&self, sizes: &Sizes) -> usize;

    /// A program that does this call's work in the stage's place, with the same flags.
    fn other_program(&self) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()>;
}

/// How much of a machine a stage makes good use of. The classes are nf-core's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resources {
    Single,
    Low,
    Medium,
    High,
    /// As `High`, and it may use a GPU.
    Training,
}

impl Resources {
    pub fn threads(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Low => 2,
            Self::Medium => 4,
            Self::High | Self::Training => 8,
        }
    }

    /// The time to ask a cluster for, if the inputs are small.
    pub fn minutes(self) -> usize {
        match self {
            Self::Single | Self::Low => 30,
            Self::Medium => 60,
            Self::High | Self::Training => 240,
        }
    }
}

/// The paths that a stage always has, followed by those of its optional flags that were given.
pub fn paths<'a>(always: impl IntoIterator<Item = &'a PathBuf>, optional: &[&'a Option<PathBuf>]) -> Vec<&'a Path> {
    always.into_iter().chain(optional.iter().copied().flatten()).map(PathBuf::as_path).collect()
}
