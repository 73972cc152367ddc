//! `sliceweave plan`, `run` and `apply`. They wire the stages and hold no science.

mod cache;
mod child;
mod console;
mod run;
mod schedule;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::pipeline::request::{Request, hide_if_refused_with_a_model};
use crate::pipeline::{Plan, safety, stages, workflows};
use crate::stages::harness::{self, offer_completions, run_process};

/// As the first argument, with a stage's name after it: be that stage.
pub const STAGE_FLAG: &str = "--stage";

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
    Run(Here),
    /// Place new slices in the space and the domains of an earlier run's model
    #[command(
        after_help = "Example:\n  sliceweave apply --model results/model.safetensors --input new.csv --outdir placed"
    )]
    #[command(mut_arg("model", |model| model.required(true)), mut_args(hide_if_refused_with_a_model))]
    Apply(Here),
    /// Check the sheet, the settings and OUTDIR, and write the first two in a clean form to OUTDIR/plan
    ///
    /// It opens no data file, so it works before those files exist.
    #[command(after_help = "Example:\n  sliceweave plan --input samples.csv --config settings.yaml --outdir results")]
    Plan {
        #[command(flatten)]
        request: Request,
        /// This engine is about to run the plan: remove the results in OUTDIR that it will not renew
        #[arg(long)]
        engine: Option<Engine>,
    },
    /// For `make workflows`: write the files of both workflows that follow from the graph
    #[command(hide = true)]
    WriteWorkflows { folder: PathBuf },
}

#[derive(Args)]
struct Here {
    #[command(flatten)]
    request: Request,
    /// Print all that goes to OUTDIR/run.log
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Engine {
    Nextflow,
    Snakemake,
}

pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    if let [_, flag, stage, flags @ ..] = &arguments[..]
        && flag == STAGE_FLAG
    {
        return harness::main(&stage.to_string_lossy(), &stages(), flags.to_vec(), None);
    }
    offer_completions(Arguments::command(), &arguments);
    run_process("sliceweave", &mut || {
        let matches = Arguments::command().try_get_matches()?;
        let flags = matches.subcommand().context("name a command")?.1;
        match Arguments::from_arg_matches(&matches)?.command {
            Command::Run(here) | Command::Apply(here) => run::run(flags, here.verbose),
            Command::Plan { engine, .. } => plan(&Plan::new(flags)?, engine),
            Command::WriteWorkflows { folder } => workflows::write(&folder),
        }
    })
}

fn plan(plan: &Plan, engine: Option<Engine>) -> Result<()> {
    let (tasks, outdir) = (plan.tasks(), &plan.request.outdir);
    if engine == Some(Engine::Snakemake) {
        ensure!(
            !outdir.join(safety::DRIVER_FOLDER).exists(),
            "`sliceweave run` wrote {}; move that folder, or choose another for the results",
            outdir.display()
        );
    }
    safety::check_outputs(plan, &tasks)?;
    if engine != Some(Engine::Snakemake) {
        safety::disown_snakemake(plan);
    }
    if engine.is_some() {
        safety::remove_outdated(plan, &tasks, &|line| tracing::info!("{line}"))?;
    }
    plan.write()?;
    Ok(writeln!(std::io::stdout(), "The plan for {} slices is in {}", plan.samples.len(), plan.folder().display())?)
}
