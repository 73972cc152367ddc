//! `sliceweave plan` and `sliceweave run`. They wire the stages and hold no science.

mod cache;
mod execute;
mod plan;
mod tasks;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::formats::tables::Table;
use crate::stages::harness::{check_input, run_process, same_file};
use plan::{Folder, Plan, Request};
use tasks::Task;

/// Integrates spatial ATAC or RNA slices: one embedding free of batch effects, shared domains and labels.
#[derive(Parser)]
#[command(name = "sliceweave", version, propagate_version = true)]
#[command(after_help = "Example:\n  sliceweave run --input samples.csv --outdir results")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run every stage on this machine
    ///
    /// Run again, it redoes only the stages whose inputs or settings changed.
    #[command(after_help = "Example:\n  sliceweave run --input samples.csv --outdir results --domains 7")]
    Run(Request),
    /// Check the sheet and the settings, and write them in a clean form to OUTDIR/plan
    ///
    /// It opens no data file, so it works before those files exist.
    #[command(after_help = "Example:\n  sliceweave plan --input samples.csv --config settings.yaml --outdir results")]
    Plan(Request),
}

pub fn main() -> ExitCode {
    run_process("sliceweave", || match Arguments::try_parse()?.command {
        Command::Plan(request) => {
            let plan = Plan::new(request)?;
            plan.write()?;
            Ok(writeln!(
                std::io::stdout(),
                "The plan for {} slices is in {}",
                plan.samples.len(),
                plan.folder().display()
            )?)
        }
        Command::Run(request) => run(&Plan::new(request)?),
    })
}

fn run(plan: &Plan) -> Result<()> {
    let phases = tasks::phases(plan);
    check_files(plan, &phases)?;
    let cache = cache::Cache::open(&plan.request.outdir)?;
    plan.write()?;
    tracing::info!("{} slices, on {} threads", plan.samples.len(), plan.request.common.threads());
    let mut ran = 0;
    for tasks in &phases {
        ran += execute::run_phase(tasks, &cache, plan.request.common.threads())?;
    }

    warn_of_leftovers(plan, &phases)?;

    let mut out = std::io::stdout().lock();
    let total = phases.iter().flatten().count();
    writeln!(
        out,
        "Ran {ran} of {total} tasks; {} were up to date. The results are in {}:",
        total - ran,
        plan.request.outdir.display()
    )?;
    for (path, description) in
        phases.iter().flatten().flat_map(|task| &task.outputs).filter(|(_, description)| !description.is_empty())
    {
        writeln!(out, "  {:<22}{description}", path.file_name().unwrap_or_default().display())?;
    }
    Ok(())
}

/// An earlier run with other slices or flags may have left results that this one did not renew.
fn warn_of_leftovers(plan: &Plan, phases: &[Vec<Task>]) -> Result<()> {
    let used =
        || phases.iter().flatten().flat_map(|task| task.inputs.iter().chain(task.outputs.iter().map(|(path, _)| path)));
    let folders = Folder::ALL.map(|kind| plan.request.outdir.join(kind.names().0));
    for entry in folders.iter().chain([&plan.request.outdir]).flat_map(std::fs::read_dir).flatten() {
        let path = entry?.path();
        let is_result = path.extension().is_some_and(|suffix| Folder::ALL.iter().any(|kind| suffix == kind.names().1))
            || matches!(Table::provenance_of(&path), Ok(Some(_)));
        if is_result && !used().any(|used| *used == path) && !plan.request.files().any(|(_, own)| same_file(own, &path))
        {
            tracing::warn!("{} is not from this run", path.display());
        }
    }
    Ok(())
}

/// Reports at once every file that is missing, or that the run would overwrite.
fn check_files(plan: &Plan, phases: &[Vec<Task>]) -> Result<()> {
    let sheet = plan.request.input.display();
    let in_sheet = plan.samples.iter().flat_map(|sample| {
        let sheet = &sheet;
        sample
            .files()
            .filter_map(move |(column, file)| Some((format!("{sheet}: line {}: `{column}`", sample.line), file?)))
    });
    let in_flags = plan.request.files().map(|(flag, file)| (flag.to_owned(), file));
    let tasks = || phases.iter().flatten();
    let mut faults = Vec::new();
    for (origin, file) in
        in_sheet.chain(in_flags).filter(|(_, file)| tasks().any(|task| task.inputs.iter().any(|input| input == file)))
    {
        if let Err(error) = check_input(file) {
            faults.push(format!("{origin}: {error:#}"));
        } else if tasks().flat_map(|task| &task.outputs).any(|(output, _)| output.exists() && same_file(output, file)) {
            faults.push(format!("{origin}: the run would overwrite {}; choose another --outdir", file.display()));
        }
    }
    for (output, _) in
        tasks().flat_map(|task| &task.outputs).filter(|(output, _)| matches!(Table::provenance_of(output), Ok(None)))
    {
        faults.push(format!(
            "{}: no stage wrote this table, and the run would overwrite it; move it elsewhere",
            output.display()
        ));
    }
    ensure!(faults.is_empty(), faults.join("\n  "));
    Ok(())
}
