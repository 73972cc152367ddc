//! What a run may do to its folder of results, decided once for the driver and both workflows.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tracing::warn;

use super::plan::{Plan, STEPS_FILE};
use super::task::Task;
use crate::formats::checksums;
use crate::formats::ownership::{SNAKEMAKE_TIMESTAMP, is_replaceable, users_part};
use crate::formats::pending::remove_unfinished;
use crate::stages::harness::{check_input, resolved};

/// In the folder of results: the driver's records.
pub const DRIVER_FOLDER: &str = ".sliceweave";
/// In the folder of results: while this is there, Snakemake may take its own records for true.
pub const SNAKEMAKE_TOKEN: &str = ".snakemake-began";

/// The user's files, each with where it was named.
fn users_files(plan: &Plan) -> Vec<(String, &Path)> {
    let sheet = plan.request.input.display();
    let mut files = vec![("--input".to_owned(), plan.request.input.as_path())];
    files.extend(plan.request.common.config.as_deref().map(|file| ("--config".to_owned(), file)));
    for sample in &plan.samples {
        let origin = |column| format!("{sheet}: line {}: `{column}`", sample.line);
        files.extend(sample.files().filter_map(|(column, file)| Some((origin(column), file?))));
    }
    for (option, given) in &plan.given {
        files.extend(given.iter().map(|file| (format!("--{option}"), file.as_path())));
    }
    files
}

/// Paths with their links resolved.
struct Places(BTreeSet<PathBuf>);

impl Places {
    fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self(paths.map(resolved).collect())
    }

    /// Whether the path is one of them, or lies within one.
    fn contain(&self, path: &Path) -> bool {
        resolved(path).ancestors().any(|folder| self.0.contains(folder))
    }

    /// The same, or holds one. Paths within a folder sort right after it.
    fn overlap(&self, path: &Path) -> bool {
        let path = resolved(path);
        self.contain(&path) || self.0.range(path.clone()..).next().is_some_and(|own| own.starts_with(&path))
    }
}

/// Reports at once every file that the tasks read and that is missing.
pub fn check_inputs(plan: &Plan, tasks: &[Task]) -> Result<()> {
    let read: BTreeSet<&Path> = tasks.iter().flat_map(|task| &task.inputs).map(PathBuf::as_path).collect();
    let files = users_files(plan).into_iter().filter(|(_, file)| read.contains(file));
    let faults: Vec<String> =
        files.filter_map(|(origin, file)| Some(format!("{origin}: {:#}", check_input(file).err()?))).collect();
    ensure!(faults.is_empty(), faults.join("\n  "));
    Ok(())
}

/// Reports at once every file of the user's that the run would replace.
pub fn check_outputs(plan: &Plan, tasks: &[Task]) -> Result<()> {
    let planned: Vec<PathBuf> = plan.files.iter().map(|(name, _)| plan.folder().join(name)).collect();
    let results: Vec<&PathBuf> = tasks.iter().flat_map(|task| &task.outputs).filter(|path| path.exists()).collect();
    let written =
        Places::new(results.iter().copied().chain(planned.iter().filter(|path| path.exists())).map(AsRef::as_ref));
    let overwritten = users_files(plan).into_iter().filter(|(_, file)| written.overlap(file));
    let mut faults: Vec<String> = overwritten
        .map(|(origin, file)| {
            format!(
                "{origin}: the run would overwrite its input {}; move that, or choose another --outdir",
                file.display()
            )
        })
        .collect();

    let mut foreign: Vec<PathBuf> = results.into_par_iter().filter_map(|path| users_part(path)).collect();
    for (path, (_, content)) in planned.iter().zip(&plan.files) {
        let would_change = fs::read(path).is_ok_and(|present| present != *content);
        foreign.extend((would_change && !is_our_plan_file(path)).then(|| path.clone()));
    }
    faults.extend(foreign.iter().map(|path| not_ours(path)));
    let holds_a_fit = ["weights", "choice"].map(|result| plan.request.outdir.join(plan.graph.result(result).path));
    if plan.request.model.is_some() && holds_a_fit.iter().any(|path| path.exists()) {
        let outdir = plan.request.outdir.display();
        faults.push(format!("{outdir}: it holds a run's results, which would be overwritten; choose another --outdir"));
    }
    ensure!(faults.is_empty(), faults.join("\n  "));
    Ok(())
}

pub fn not_ours(path: &Path) -> String {
    format!(
        "{}: no stage wrote this, or it was changed since, and the run would overwrite it; \
         move it elsewhere, or choose another --outdir",
        path.display()
    )
}

/// A plan of version 0.1.0 has no checksums, and is known by its list of steps.
fn is_our_plan_file(path: &Path) -> bool {
    let steps = || fs::read_to_string(path.with_file_name(STEPS_FILE)).unwrap_or_default();
    checksums::is_unedited(path).unwrap_or_else(|| steps().contains("\"train_on_counts\""))
}

/// Removes what an earlier run left and this one does not renew. The user's files stay, whatever their names.
pub fn remove_outdated(plan: &Plan, tasks: &[Task], log: &dyn Fn(&str)) -> Result<()> {
    let (outdir, users) = (&plan.request.outdir, users_files(plan));
    let renewed: BTreeSet<&PathBuf> = tasks.iter().flat_map(|task| &task.outputs).collect();
    let inputs =
        Places::new(users.iter().map(|(_, file)| *file).filter(|file| !resolved(outdir).starts_with(resolved(file))));
    // A stage that was killed may have left gigabytes.
    remove_unfinished(outdir);
    for result in plan.graph.results() {
        let top = outdir.join(result.top());
        let mut present = vec![top.clone()];
        if result.is_per_slice() {
            remove_unfinished(&top);
            present = fs::read_dir(&top).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
            present.retain(|path| path.to_string_lossy().ends_with(result.suffix()));
        }
        for path in present.iter().filter(|path| path.exists() && !renewed.contains(path) && !inputs.overlap(path)) {
            remove_result(path, "which this run does not make", log)?;
        }
        if result.is_per_slice() && !plan.graph.makes(result.name, &plan.facts) {
            // Either fails if there is nothing to do, or if the folder holds a file of the user's.
            let _ = (fs::remove_file(top.join(SNAKEMAKE_TIMESTAMP)), fs::remove_dir(&top));
        }
    }
    Ok(())
}

/// Unless it is the user's.
pub fn remove_result(path: &Path, reason: &str, log: &dyn Fn(&str)) -> Result<()> {
    if !is_replaceable(path) {
        warn!("{} is not from this run; it stays, since no stage wrote it as it is", path.display());
        return Ok(());
    }
    log(&format!("removing the earlier {}, {reason}", path.display()));
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
        .with_context(|| format!("cannot remove {}", path.display()))
}

/// Snakemake goes by its own records, which know nothing of what others write. This has it start afresh.
pub fn disown_snakemake(plan: &Plan) {
    let _ = fs::remove_file(plan.request.outdir.join(SNAKEMAKE_TOKEN));
}
