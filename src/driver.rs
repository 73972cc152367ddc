//! `sliceweave plan`, `run` and `apply`. They wire the stages and hold no science.

mod cache;
mod execute;
mod plan;
mod request;
mod safety;
mod steps;
mod task;
mod tasks;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::stages::harness::{offer_completions, run_process};
use plan::Plan;
use request::Request;
use safety::{check_files, remove_unfinished_outputs, warn_of_leftovers};

/// Integrates spatial ATAC or RNA slices: one embedding free of batch effects, shared domains and labels.
#[derive(Parser)]
#[command(name = "sliceweave", version, propagate_version = true)]
#[command(
    after_help = "Example:\n  sliceweave run --input samples.csv --outdir results\n\nWith --completions SHELL, this and every stage print their completions for bash, zsh or fish."
)]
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
    #[command(mut_arg("model", |model| model.hide(true)))]
    Run(Request),
    /// Place new slices in the space and the domains of an earlier run's model
    #[command(
        after_help = "Example:\n  sliceweave apply --model results/model.safetensors --input new.csv --outdir placed"
    )]
    #[command(mut_arg("model", |model| model.required(true)), mut_args(request::hide_if_refused_with_a_model))]
    Apply(Request),
    /// Check the sheet and the settings, and write them in a clean form to OUTDIR/plan
    ///
    /// It opens no data file, so it works before those files exist.
    #[command(after_help = "Example:\n  sliceweave plan --input samples.csv --config settings.yaml --outdir results")]
    Plan(Request),
}

pub fn main() -> ExitCode {
    offer_completions(Arguments::command(), &std::env::args_os().collect::<Vec<_>>());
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
        Command::Run(request) | Command::Apply(request) => run(&Plan::new(request)?),
    })
}

fn run(plan: &Plan) -> Result<()> {
    let phases = tasks::phases(plan);
    check_files(plan, &phases)?;
    let cache = cache::Cache::open(&plan.request.outdir)?;
    remove_unfinished_outputs(plan);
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
        writeln!(out, "  {:<26}{description}", path.file_name().unwrap_or_default().display())?;
    }
    Ok(())
}
