//! An input's content as one hash, for provenance and for deciding what to redo.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::fingerprint::{of_range, of_value};
use super::{in_file, matrix, ownership, vendor};

/// The hash of whatever reading a file or folder would open: not, say, the BAM in a vendor's folder.
pub fn hash(path: &Path) -> Result<String> {
    in_file(path, || {
        let files: Vec<PathBuf> = match path.is_dir() {
            true => ownership::own_files(path)
                .into_iter()
                .chain(vendor::files(path)?)
                .filter(|name| path.join(name).exists())
                .collect(),
            false => vec![PathBuf::new()],
        };
        let mut parts = Vec::new();
        for name in files {
            let own = if path.is_dir() { path.join(&name) } else { path.to_owned() };
            for file in matrix::companions(&own).into_iter().flatten().chain([own]) {
                ensure!(file.metadata()?.is_file(), "{} is a pipe or a device; give a file", file.display());
                let file = File::open(file)?;
                parts.push((name.clone(), of_range(&file, 0..file.metadata()?.len())?));
            }
        }
        Ok(of_value(&parts))
    })
}
