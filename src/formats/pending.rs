//! Outputs that appear whole or not at all.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

const PREFIX: &str = ".sliceweave-partial-";

/// A file or folder being written under another name, beside its target. Dropping it removes it.
pub struct Pending {
    target: PathBuf,
    staging: TempDir,
    /// Tells other processes that the folder is in use.
    _lock: Option<File>,
}

impl Pending {
    pub fn new(target: &Path) -> Result<Self> {
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let staging = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { target: target.to_owned(), _lock: lock(staging.path()), staging })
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

/// Nothing if another process has it, or if the file system has no locks.
fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.try_lock().is_ok())
}

/// Removes what killed stages left in a folder, as far as it can.
pub fn remove_unfinished(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) && lock(&entry.path()).is_some() {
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
