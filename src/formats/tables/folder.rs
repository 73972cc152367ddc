//! The tables in a slice's folder.

use std::path::{Path, PathBuf};

pub const SPOTS_FILE: &str = "spots.parquet";
pub const FEATURES_FILE: &str = "features.parquet";
pub const QUALITY_FILE: &str = "qc.parquet";
pub const DROPPED_FILE: &str = "dropped.parquet";
pub const TABLES: [&str; 4] = [SPOTS_FILE, FEATURES_FILE, QUALITY_FILE, DROPPED_FILE];

/// A folder's table of spots, or else the file itself.
pub fn spots_table(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(SPOTS_FILE) } else { path.to_owned() }
}
