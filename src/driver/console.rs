//! What a run prints, and `run.log`, which has it all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::pipeline::safety::not_ours;

const LOG_FILE: &str = "run.log";
/// Starts each run's part of the log.
const HEADING: &str = "# sliceweave ";

pub struct Console {
    is_verbose: bool,
    log: Option<File>,
    /// Away from a terminal these draw nothing.
    bars: MultiProgress,
    tasks: ProgressBar,
    warnings: Vec<String>,
}

impl Console {
    pub fn new(is_verbose: bool) -> Self {
        Self { is_verbose, log: None, bars: MultiProgress::new(), tasks: ProgressBar::hidden(), warnings: Vec::new() }
    }

    /// Each run adds to the log.
    pub fn open_log(&mut self, outdir: &Path) -> Result<()> {
        let (path, mut start) = (outdir.join(LOG_FILE), Vec::new());
        let log = fs::create_dir_all(outdir)
            .and_then(|()| File::options().read(true).append(true).create(true).open(&path))
            .with_context(|| format!("cannot write in {}; choose another --outdir", outdir.display()))?;
        (&log).take(HEADING.len() as u64).read_to_end(&mut start)?;
        // A full disk may have cut it short.
        ensure!(HEADING.as_bytes().starts_with(&start), not_ours(&path));
        self.log = Some(log);
        let call: Vec<String> = std::env::args_os().skip(1).map(|word| word.display().to_string()).collect();
        self.write_log(&format!("{HEADING}{}: {}", env!("CARGO_PKG_VERSION"), call.join(" ")));
        Ok(())
    }

    pub fn start(&mut self, summary: &str, tasks: usize) {
        self.write_log(&format!("sliceweave: {summary}"));
        self.print(&format!("sliceweave: {summary}"));
        self.tasks = self.add_bar(ProgressBar::new(tasks as u64), "{bar:40} {pos} of {len} tasks, {elapsed}");
    }

    /// A line for a running task, until it is dropped.
    pub fn activity(&self, task: &str) -> ProgressBar {
        self.add_bar(
            ProgressBar::new_spinner().with_prefix(task.to_owned()),
            "{spinner} {prefix}, {elapsed}  {wide_msg}",
        )
    }

    fn add_bar(&self, bar: ProgressBar, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        let bar = self.bars.add(bar.with_style(style).with_finish(ProgressFinish::AndClear));
        if !self.bars.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        bar
    }

    pub fn count_task(&self) {
        self.tasks.inc(1);
    }

    pub fn log(&self, line: &str) {
        self.write_log(line);
        if self.is_verbose {
            self.print(line);
        }
    }

    /// All that a failed task printed.
    pub fn show_failure(&self, lines: &[String]) {
        lines.iter().filter(|_| !self.is_verbose).for_each(|line| self.print(line));
    }

    pub fn add_warnings<'a>(&mut self, warnings: impl Iterator<Item = &'a String>) {
        self.warnings.extend(warnings.cloned());
    }

    /// Prints the driver's own warnings and the stages', each once. The caller prints the ending.
    pub fn finish(self, own_warnings: Vec<String>, ending: String) {
        self.tasks.finish_and_clear();
        let mut seen = std::collections::HashSet::new();
        for warning in own_warnings.iter().chain(&self.warnings).filter(|warning| seen.insert(*warning)) {
            self.write_log(warning);
            self.print(warning);
        }
        self.write_log(ending.trim_end());
    }

    /// Neither a full disk nor a closed terminal is a reason to stop the stages.
    fn write_log(&self, line: &str) {
        let _ = self.log.as_ref().map(|mut log| log.write_all(format!("{line}\n").as_bytes()));
    }

    fn print(&self, line: &str) {
        let _ = self.bars.suspend(|| writeln!(std::io::stderr(), "{line}"));
    }
}
