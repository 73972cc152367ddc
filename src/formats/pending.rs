//! Outputs that appear whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

const PREFIX: &str = ".sliceweave-partial-";

/// A file or folder being written under another name, beside its target. Dropping it removes it.
pub struct Pending {
    target: PathBuf,
    staging: TempDir,
}

impl Pending {
    pub fn new(target: &Path) -> Result<Self> {
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let staging = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { target: target.to_owned(), staging })
    }

    /// Where to create the file or folder.
    pub fn path(&self) -> PathBuf {
        self.staging.path().join("new")
    }

    pub fn commit(self) -> Result<()> {
        let replace = || {
            // A rename cannot replace a folder, so the old one moves out first.
            if self.path().is_dir() && self.target.is_dir() {
                fs::rename(&self.target, self.staging.path().join("old"))?;
            }
            fs::rename(self.path(), &self.target)
        };
        replace().with_context(|| format!("cannot write {}", self.target.display()))
    }
}

/// Removes what killed stages left in a folder, as far as it can.
pub fn remove_unfinished(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Writes a small file. If it already holds these bytes it is left alone, so its time stays too.
pub fn write_if_changed(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == content) {
        return Ok(());
    }
    let pending = Pending::new(path)?;
    fs::write(pending.path(), content).with_context(|| format!("cannot write {}", path.display()))?;
    pending.commit()
}
