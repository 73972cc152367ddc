//! Files in and out: other tools' formats, and our own [`tables`].
//!
//! Every error names the file, the line where there is one, the cause and the remedy.

pub mod bed;
pub mod embedding;
pub mod feature_set;
pub mod fingerprint;
pub mod fragments;
pub mod h5ad;
pub mod labels;
pub mod pending;
pub mod positions;
pub mod sheet;
pub mod signature;
pub mod spot_table;
pub mod tables;
pub mod text;

use std::path::Path;

use anyhow::{Context, Result};

/// Runs `action`, and puts the file's name before any error.
pub fn in_file<T>(path: &Path, action: impl FnOnce() -> Result<T>) -> Result<T> {
    action().with_context(|| path.display().to_string())
}
