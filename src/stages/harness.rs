//! What every stage shares: the common flags, layered settings, checks before work, and exit codes.

mod allocator;
mod config;
mod limits;
mod memory;
mod paths;
mod process;
mod results;
pub mod values;
mod weave_input;

pub use config::{Config, Preset, Section};
pub use memory::Sizes;
pub use paths::{check_input, overlap, resolved};
pub use process::{WrongCall, run_process};
pub use results::ResultFiles;
pub use weave_input::{read_weave_input, warn_of_kinships};

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::parser::ValueSource;
use clap::{Args, Command, FromArgMatches, Parser};
use clap_complete::Shell;
use rayon::prelude::*;
use serde::Serialize;

use crate::formats::content;
use crate::formats::tables::{Outputs, Table};

pub trait Stage: Parser {
    /// The binary's name, and its section's in the settings file.
    const NAME: &str;
    /// The settings in which `--preset paper` differs from the defaults.
    const PAPER: &[(&str, &str)] = &[];
    /// The suffix of an output that is not one of our tables.
    const WRITES: &str = "parquet";
    /// If not, `run` records the hash of the part that it reads.
    const HASHES_INPUTS: bool = true;

    /// The flags that affect the outputs' content. Each is also a key of the settings file.
    type Settings: Args + Serialize;

    fn settings(&self) -> &Self::Settings;
    fn inputs(&self) -> Vec<&Path>;
    fn outputs(&self) -> Vec<&Path>;
    /// About the most bytes that `run` will hold. `benches/scale.py` checks those of a default run's stages.
    fn memory(&self, sizes: &Sizes) -> usize;
    fn run(&self, outputs: &mut Outputs) -> Result<()>;
}

/// The paths that a stage always has, followed by those of its optional flags that were given.
pub fn paths<'a>(always: impl IntoIterator<Item = &'a PathBuf>, optional: &[&'a Option<PathBuf>]) -> Vec<&'a Path> {
    always.into_iter().chain(optional.iter().copied().flatten()).map(PathBuf::as_path).collect()
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Common options", about = None, long_about = None)]
pub struct Common {
    /// Threads to use [default: the CPUs that this process may use]
    #[arg(long, value_name = "N", value_parser = values::count::<1, 4096>)]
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

/// A stage's whole `main`.
pub fn main<S: Stage>() -> ExitCode {
    run_process(S::NAME, || {
        let (stage, common) = parse::<S>(std::env::args_os().collect())?;
        // As one of the workers, this thread starts on parallel work at once and need not be woken after it.
        rayon::ThreadPoolBuilder::new()
            .num_threads(common.threads())
            .use_current_thread()
            .build_global()
            .map_err(|error| anyhow!("cannot start its threads ({error}); lower --threads, or raise `ulimit -v`"))?;
        let inputs = stage.inputs();
        paths::check(&inputs, common.config.as_deref(), &stage.outputs(), S::WRITES)?;
        memory::announce(stage.memory(&Sizes::of(&inputs)), common.threads());
        let hashes =
            inputs.par_iter().filter(|_| S::HASHES_INPUTS).map(|path| content::hash(path)).collect::<Result<_>>()?;
        let ancestors = inputs.par_iter().filter_map(|path| Table::provenance_within(path)).collect();
        let names: Vec<String> = inputs.iter().map(|path| path.display().to_string()).collect();
        let mut outputs =
            Outputs::new(S::NAME, serde_json::to_value(stage.settings())?, hashes, ancestors, move || {
                process::warnings(&names)
            });
        stage.run(&mut outputs)?;
        outputs.commit()
    })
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

/// The preset's and the file's settings become flags, unless the user gave that flag. So each setting
/// has one definition, one default and one check.
fn parse<S: Stage>(mut arguments: Vec<OsString>) -> Result<(S, Common)> {
    let command = || {
        Common::augment_args(S::command()).name(S::NAME).version(env!("CARGO_PKG_VERSION")).arg_required_else_help(true)
    };
    offer_completions(command(), &arguments);
    let typed = command().try_get_matches_from(&arguments)?;
    let common = Common::from_arg_matches(&typed)?;
    let settings = Config::load(common.config.as_deref(), common.preset)?.settings_of(&Section::of::<S>());
    let untyped =
        settings.iter().filter(|(key, _)| typed.value_source(&key.replace('-', "_")) != Some(ValueSource::CommandLine));
    arguments.splice(1..1, untyped.map(|(key, value)| format!("--{key}={value}").into()));
    Ok((S::from_arg_matches(&command().try_get_matches_from(arguments)?)?, common))
}
