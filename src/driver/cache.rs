//! Decides by content, not by time, whether a task's outputs are still its result.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::task::Task;
use crate::formats::pending::write_if_changed;
use crate::formats::{content, fingerprint};

pub struct Cache {
    folder: PathBuf,
    /// Each file is hashed once in a run, or again after a task has written it.
    hashes: Mutex<HashMap<PathBuf, String>>,
    /// Held until the process ends, however it ends.
    _lock: File,
}

impl Cache {
    pub fn open(outdir: &Path) -> Result<Self> {
        let folder = outdir.join(".sliceweave");
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .with_context(|| format!("cannot write in {}; choose another --outdir", outdir.display()))?;
        // Some cluster file systems have no locks. That is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing to {}; wait for it, or choose another --outdir", outdir.display());
        }
        Ok(Self { folder, hashes: Mutex::default(), _lock: lock })
    }

    /// Whether this program has already made the present outputs from the present inputs.
    pub fn is_current(&self, task: &Task, program: &Path) -> bool {
        fs::read_to_string(self.record_file(task))
            .is_ok_and(|recorded| self.record(task, program).is_ok_and(|record| record == recorded))
    }

    /// Hashes the inputs now, so that one edited while the task runs counts as changed next time.
    pub fn before_running(&self, task: &Task) -> Result<()> {
        task.inputs.iter().try_for_each(|path| self.hash(path).map(drop))
    }

    pub fn after_running(&self, task: &Task, program: &Path) -> Result<()> {
        self.known().retain(|path, _| task.outputs.iter().all(|(output, _)| output != path));
        write_if_changed(&self.record_file(task), self.record(task, program)?.as_bytes())
    }

    fn record_file(&self, task: &Task) -> PathBuf {
        self.folder.join(&task.name)
    }

    fn record(&self, task: &Task, program: &Path) -> Result<String> {
        let files =
            task.inputs.iter().chain(task.outputs.iter().map(|(path, _)| path)).map(PathBuf::as_path).chain([program]);
        Ok(fingerprint::of_value(&(&task.signature, files.map(|path| self.hash(path)).collect::<Result<Vec<_>>>()?)))
    }

    fn hash(&self, path: &Path) -> Result<String> {
        if let Some(hash) = self.known().get(path) {
            return Ok(hash.clone());
        }
        let hash = content::hash(path)?;
        self.known().insert(path.to_owned(), hash.clone());
        Ok(hash)
    }

    fn known(&self) -> std::sync::MutexGuard<'_, HashMap<PathBuf, String>> {
        self.hashes.lock().expect("no thread panics while it holds the lock")
    }
}
