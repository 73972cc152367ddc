//! The flags that every program has.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Command, ValueEnum};
use clap_complete::Shell;

use super::limits;

#[derive(Args, Debug)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Threads to use [default: the CPUs that this process may use]
    #[arg(long, value_name = "N", value_parser = count::<1, 4096>)]
    pub threads: Option<usize>,
    /// Settings, with a section per stage; flags win over it
    #[arg(long, value_name = "FILE.yaml")]
    pub config: Option<PathBuf>,
    /// Start from the published settings in place of the defaults
    #[arg(long)]
    pub preset: Option<Preset>,
}

impl Common {
    pub fn threads(&self) -> usize {
        let reserved = limits::from_slurm("CPUS_PER_TASK").map_or(usize::MAX, |cpus| cpus as usize);
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from).min(reserved).max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Preset {
    /// Each method as its authors' program computes it
    Paper,
}

pub fn count<const LEAST: usize, const MOST: usize>(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|count| (LEAST..=MOST).contains(count))
        .ok_or(format!("give a whole number from {LEAST} to {MOST}"))
}

/// `PROGRAM --completions SHELL` prints the script for that shell, and ends.
pub fn offer_completions(mut command: Command, arguments: &[OsString]) {
    if let [_, flag, shell] = arguments
        && flag == "--completions"
        && let Ok(shell) = shell.to_string_lossy().parse::<Shell>()
    {
        let (name, mut script) = (command.get_name().to_owned(), Vec::new());
        clap_complete::generate(shell, &mut command, name, &mut script);
        std::process::exit(i32::from(std::io::stdout().write_all(&script).is_err()));
    }
}
