//! Checks on the files around a run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::plan::{Folder, Plan};
use super::task::Task;
use crate::formats::ownership::{is_our_file, is_our_folder};
use crate::formats::pending::remove_unfinished;
use crate::formats::signature::Signature;
use crate::stages::harness::{check_input, overlap, resolved};

fn output_folders(plan: &Plan) -> impl Iterator<Item = PathBuf> {
    Folder::ALL.map(|kind| plan.request.outdir.join(kind.names().0)).into_iter().chain([plan.request.outdir.clone()])
}

/// A stage that was killed may have left gigabytes.
pub fn remove_unfinished_outputs(plan: &Plan) {
    output_folders(plan).for_each(|folder| remove_unfinished(&folder));
}

/// An earlier run with other slices or flags may have left results that this one did not renew.
pub fn warn_of_leftovers(plan: &Plan, phases: &[Vec<Task>]) -> Result<()> {
    let used: BTreeSet<&PathBuf> = phases
        .iter()
        .flatten()
        .flat_map(|task| task.inputs.iter().chain(task.outputs.iter().map(|(path, _)| path)))
        .collect();
    for entry in output_folders(plan).flat_map(std::fs::read_dir).flatten() {
        let path = entry?.path();
        let is_result = || {
            path.extension().is_some_and(|suffix| Folder::ALL.iter().any(|kind| suffix == kind.names().1))
                || (path.is_file() && is_our_file(&path))
        };
        if !used.contains(&path) && is_result() && !plan.request.files().any(|(_, own)| overlap(own, &path)) {
            tracing::warn!("{} is not from this run", path.display());
        }
    }
    Ok(())
}

/// Reports at once every file that is missing, or that the run would overwrite.
pub fn check_files(plan: &Plan, phases: &[Vec<Task>]) -> Result<()> {
    let sheet = plan.request.input.display();
    let in_sheet = plan.samples.iter().flat_map(|sample| {
        let sheet = &sheet;
        sample
            .files()
            .filter_map(move |(column, file)| Some((format!("{sheet}: line {}: `{column}`", sample.line), file?)))
    });
    let in_flags = plan.request.files().map(|(flag, file)| (flag.to_owned(), file));
    let tasks = || phases.iter().flatten();
    let inputs: BTreeSet<&Path> = tasks().flat_map(|task| &task.inputs).map(PathBuf::as_path).collect();
    let outputs = tasks().flat_map(|task| &task.outputs).map(|(output, _)| output);
    let existing: BTreeSet<PathBuf> = outputs.filter(|output| output.exists()).map(|output| resolved(output)).collect();
    // Paths within a folder sort right after it.
    let is_overwritten = |file: PathBuf| {
        file.ancestors().any(|folder| existing.contains(folder))
            || existing.range(file.clone()..).next().is_some_and(|output| output.starts_with(&file))
    };
    let mut faults = Vec::new();
    for (origin, file) in in_sheet.chain(in_flags).filter(|(_, file)| inputs.contains(file)) {
        if let Err(error) = check_input(file) {
            faults.push(format!("{origin}: {error:#}"));
        } else if is_overwritten(resolved(file)) {
            faults.push(format!("{origin}: the run would overwrite {}; choose another --outdir", file.display()));
        }
    }
    for (output, _) in tasks().flat_map(|task| &task.outputs).filter(|(output, _)| is_foreign(output)) {
        faults.push(format!(
            "{}: no stage wrote this, and the run would overwrite it; move it elsewhere",
            output.display()
        ));
    }
    if plan.steps.apply && plan.arrays("weights").exists() {
        faults.push(format!(
            "{}: it holds a run's results, which would be overwritten; choose another --outdir",
            plan.request.outdir.display()
        ));
    }
    ensure!(faults.is_empty(), faults.join("\n  "));
    Ok(())
}

/// What is too damaged to tell is left to the stage.
fn is_foreign(output: &Path) -> bool {
    match Signature::of(output) {
        Ok(Signature::Folder) => !is_our_folder(output),
        Ok(Signature::Other) if output.extension().is_some_and(|suffix| suffix != "html") => false,
        Ok(_) => !is_our_file(output),
        Err(_) => false,
    }
}
