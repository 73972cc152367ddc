//! A whole run on this machine, from the checks to the summary.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::ArgMatches;

use super::cache::{Cache, Usage};
use super::console::Console;
use super::schedule::{Budget, Outcome, Schedule};
use crate::formats::checksums;
use crate::pipeline::{Plan, Task, safety};
use crate::stages::harness::{hold_warnings, memory_limit, take_held_warnings};

const TIMINGS_FILE: &str = "timings.tsv";
const TIMINGS_HEADER: &str = "task\tseconds\tgb\n";
const TO_OPEN: [(&str, &str); 4] = [
    ("report.html", "open this first"),
    ("integrated.h5ad", "everything, for Scanpy and Squidpy"),
    ("domains.parquet", "each spot's domain, for R, pandas or polars"),
    ("differences.parquet", "what differs between the conditions"),
];

pub fn run(flags: &ArgMatches, is_verbose: bool) -> Result<()> {
    hold_warnings();
    let mut console = Console::new(is_verbose);
    let outcome = Plan::new(flags).and_then(|plan| carry_out(&plan, &mut console));
    console.finish(take_held_warnings(), outcome.as_ref().map_or_else(|error| format!("{error:#}\n"), Clone::clone));
    Ok(std::io::stdout().write_all(outcome?.as_bytes())?)
}

/// Returns the summary.
fn carry_out(plan: &Plan, console: &mut Console) -> Result<String> {
    let (tasks, outdir, threads) = (plan.tasks(), &plan.request.outdir, plan.request.common.threads());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    safety::check_inputs(plan, &tasks)?;
    safety::check_outputs(plan, &tasks)?;
    let timings = outdir.join(TIMINGS_FILE);
    // A copy of the folder may lack the hidden list.
    let has_our_header = || std::fs::read(&timings).is_ok_and(|table| table.starts_with(TIMINGS_HEADER.as_bytes()));
    ensure!(
        !timings.exists() || checksums::is_unedited(&timings).unwrap_or_else(has_our_header),
        safety::not_ours(&timings)
    );
    let cache = Cache::open(outdir)?;
    console.open_log(outdir)?;
    safety::disown_snakemake(plan);
    plan.write()?;

    console.start(&format!("{} slices, on {threads} threads", plan.samples.len()), tasks.len());
    let bytes = memory_limit().map_or(usize::MAX, |(bytes, _)| bytes as usize);
    let mut schedule = Schedule::new(&tasks, &cache, console);
    let ending = schedule.run(Budget { threads, bytes });
    let outcomes = schedule.outcomes;
    let ran = outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Ran { .. })).count();
    let log = |line: &str| console.log(&format!("sliceweave: {line}"));
    // A run that fails before it has changed anything leaves the earlier results whole.
    if ending.is_ok() || outcomes.iter().any(Outcome::has_changed_outputs) {
        safety::remove_outdated(plan, &tasks, &log)?;
    }
    for task in super::schedule::overtaken(&tasks, &outcomes) {
        let mut present = task.outputs.iter().filter(|output| output.exists());
        present.try_for_each(|output| safety::remove_result(output, "whose inputs have changed", &log))?;
    }
    console.add_warnings(outcomes.iter().filter_map(Outcome::usage).flat_map(|usage| &usage.warnings));
    write_timings(outdir, &tasks, &outcomes)?;
    ending?;

    let mut summary =
        format!("Ran {ran} of {} tasks; {} were up to date. The results:\n", tasks.len(), tasks.len() - ran);
    let is_made = |(name, _): &(&str, _)| tasks.iter().any(|task| task.outputs.contains(&outdir.join(name)));
    let shown =
        TO_OPEN.into_iter().filter(is_made).map(|(name, purpose)| (outdir.join(name).display().to_string(), purpose));
    let width = shown.clone().map(|(path, _)| path.chars().count()).max().unwrap_or(0);
    summary.extend(shown.map(|(path, purpose)| format!("  {path:width$}  {purpose}\n")));
    Ok(summary)
}

/// A task that was up to date has the figures of the run that made its outputs.
fn write_timings(outdir: &Path, tasks: &[Task], outcomes: &[Outcome]) -> Result<()> {
    let mut table = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::from(TIMINGS_HEADER));
    for (task, outcome) in tasks.iter().zip(outcomes) {
        if let Some(Usage { seconds, gigabytes, .. }) = outcome.usage() {
            table.write_record([&task.name, &format!("{seconds:.2}"), &format!("{gigabytes:.2}")])?;
        }
    }
    checksums::write(outdir, &[(TIMINGS_FILE.to_owned(), table.into_inner()?)])
}
