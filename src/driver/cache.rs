//! Decides by content, not by time, whether a task's outputs are still its result.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::formats::pending::write_if_changed;
use crate::formats::{content, fingerprint};
use crate::pipeline::Task;
use crate::pipeline::safety::DRIVER_FOLDER;

/// What a task took, and what it warned of.
#[derive(Clone, Serialize, Deserialize)]
pub struct Usage {
    pub seconds: f64,
    pub gigabytes: f64,
    pub warnings: Vec<String>,
}

/// Of a task's latest run.
#[derive(Serialize, Deserialize)]
struct Record {
    /// Hashes of its program, arguments and inputs, and of its outputs.
    call: String,
    outputs: String,
    usage: Usage,
}

/// The binaries beside this one are of its version, whatever else is on the path.
pub fn program(task: &Task) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(task.stage.name))
}

pub struct Cache {
    folder: PathBuf,
    /// Each file is hashed once in a run, or again after a task has written it.
    hashes: Mutex<HashMap<PathBuf, String>>,
    /// Held until the process ends, however it ends.
    _lock: File,
}

impl Cache {
    pub fn open(outdir: &Path) -> Result<Self> {
        let folder = outdir.join(DRIVER_FOLDER);
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .with_context(|| format!("cannot write in {}; choose another --outdir", outdir.display()))?;
        // Some cluster file systems have no locks. That is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing to {}; wait for it, or choose another --outdir", outdir.display());
        }
        Ok(Self { folder, hashes: Mutex::default(), _lock: lock })
    }

    /// Nothing unless this program has already made the present outputs from the present inputs.
    pub fn current(&self, task: &Task) -> Option<Usage> {
        let record = self.record(task)?;
        (record.call == self.hash_call(task).ok()? && record.outputs == self.hash_all(&task.outputs).ok()?)
            .then_some(record.usage)
    }

    /// Hashes the inputs now, so that one edited while the task runs counts as changed next time.
    pub fn before_running(&self, task: &Task) -> Result<()> {
        task.inputs.iter().try_for_each(|path| self.hash(path).map(drop))
    }

    /// Returns whether the outputs differ from those of the task's run before.
    pub fn after_running(&self, task: &Task, usage: &Usage) -> Result<bool> {
        task.outputs.iter().for_each(|output| drop(self.known().remove(output)));
        let record =
            Record { call: self.hash_call(task)?, outputs: self.hash_all(&task.outputs)?, usage: usage.clone() };
        let has_changed = self.record(task).is_none_or(|earlier| earlier.outputs != record.outputs);
        write_if_changed(&self.folder.join(&task.name), &serde_json::to_vec(&record)?).map(|()| has_changed)
    }

    fn record(&self, task: &Task) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.folder.join(&task.name)).ok()?).ok()
    }

    fn hash_call(&self, task: &Task) -> Result<String> {
        let programs: Vec<PathBuf> =
            [program(task)?, std::env::current_exe()?].into_iter().chain(task.other_program.clone()).collect();
        Ok(fingerprint::of_value(&(&task.signature, self.hash_all(&programs)?, self.hash_all(&task.inputs)?)))
    }

    fn hash_all(&self, paths: &[PathBuf]) -> Result<String> {
        Ok(fingerprint::of_value(&paths.iter().map(|path| self.hash(path)).collect::<Result<Vec<_>>>()?))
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
