//! What every stage shares: the common flags, layered settings, checks before work, and exit codes.

pub mod allocator;
mod config;
mod definition;
mod flags;
mod limits;
mod memory;
mod paths;
mod process;
mod stage;

pub use config::Config;
pub use definition::Definition;
pub use flags::{Common, Preset, count, offer_completions};
pub use limits::memory_limit;
pub use memory::{Sizes, with_overhead};
pub use paths::{check_input, overlap, resolved};
pub use process::{WARNING, WrongCall, hold_warnings, run_process, take_held_warnings, warnings};
pub use stage::{Resources, Stage, paths};

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow};
use clap::{ArgMatches, FromArgMatches};
use rayon::prelude::*;

use crate::formats::ancestry::Ancestry;
use crate::formats::content;
use crate::formats::tables::Outputs;
use definition::Call;

/// A stage's work, from its flags.
type Run = fn(&ArgMatches, &mut Outputs) -> Result<()>;

/// A call of one of `stages`, for any of which the settings file may have a section.
/// The program that a stage hands over to brings its own `run`.
pub fn main(name: &str, stages: &[Definition], flags: Vec<OsString>, run: Option<Run>) -> ExitCode {
    run_process(name, &mut || {
        let stage = stages.iter().find(|stage| stage.name == name).context("it is not a stage of the pipeline")?;
        let arguments = [vec![name.into()], flags.clone()].concat();
        offer_completions(stage.command(), &arguments);
        let matches = config::parse_call(stage, stages, arguments)?;
        let call = (stage.call)(&matches)?;
        if run.is_none()
            && let Some(program) = call.other_program()?
        {
            let error = Command::new(&program).args(&flags).exec();
            return Err(error).with_context(|| format!("cannot start {}", program.display()));
        }
        let mut outputs = prepare(stage, &matches, call.as_ref())?;
        match run {
            Some(run) => run(&matches, &mut outputs)?,
            None => call.run(&mut outputs)?,
        }
        outputs.commit()
    })
}

/// Says so if the user has set any of these, which for this reason do nothing.
pub fn warn_of_idle<S: Stage>(outputs: &Outputs, keys: &[&str], reason: &str) -> Result<()> {
    for key in Definition::of::<S>().chosen_among(&outputs.settings)?.iter().filter(|key| keys.contains(&key.as_str()))
    {
        tracing::warn!("the setting `{key}` has no effect, since {reason}");
    }
    Ok(())
}

/// Starts the threads, and checks the files.
fn prepare(stage: &Definition, matches: &ArgMatches, call: &dyn Call) -> Result<Outputs> {
    let inputs = &call.inputs();
    let common = Common::from_arg_matches(matches)?;
    // As one of the workers, this thread starts on parallel work at once and need not be woken after it.
    rayon::ThreadPoolBuilder::new()
        .num_threads(common.threads())
        .use_current_thread()
        .build_global()
        .map_err(|error| anyhow!("cannot start its threads ({error}); lower --threads, or raise `ulimit -v`"))?;
    let targets = stage.outputs.iter().filter_map(|flag| matches.get_one::<PathBuf>(&flag.replace('-', "_")));
    paths::check(inputs, common.config.as_deref(), &targets.map(PathBuf::as_path).collect::<Vec<_>>(), stage.writes)?;
    memory::announce(with_overhead(call.memory(None), common.threads()));
    let hashes: Vec<String> =
        inputs.par_iter().filter(|_| stage.hashes_inputs).map(|path| content::hash(path)).collect::<Result<_>>()?;
    let ancestry = Ancestry::of(inputs, &hashes);
    if !stage.mixes_runs {
        ancestry.check_one_run()?;
    }
    let paths = inputs.iter().map(PathBuf::from).collect();
    let names: Vec<String> = inputs.iter().map(|path| path.display().to_string()).collect();
    Ok(Outputs::new(stage.name, (stage.settings_to_json)(matches)?, (paths, hashes), ancestry.inherited(), move || {
        process::warnings(&names)
    }))
}
