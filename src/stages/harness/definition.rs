//! A stage as data, for the settings file and the pipeline.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde_yaml::Value;

use super::flags::Common;
use super::memory::Sizes;
use super::stage::{Resources, Stage};
use crate::formats::tables::Outputs;

/// Any stage with its flags.
pub trait Call {
    fn inputs(&self) -> Vec<&Path>;
    /// For inputs of these sizes, or else for its own.
    fn memory(&self, sizes: Option<&Sizes>) -> usize;
    fn other_program(&self) -> Result<Option<PathBuf>>;
    fn run(&self, outputs: &mut Outputs) -> Result<()>;
}

struct Parsed<S>(S);

impl<S: Stage> Call for Parsed<S> {
    fn inputs(&self) -> Vec<&Path> {
        self.0.inputs()
    }

    fn memory(&self, sizes: Option<&Sizes>) -> usize {
        sizes.map_or_else(|| self.0.memory(&self.0.sizes()), |sizes| self.0.memory(sizes))
    }

    fn other_program(&self) -> Result<Option<PathBuf>> {
        self.0.other_program()
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        self.0.run(outputs)
    }
}

/// [`Stage`] says what the fields mean.
#[derive(Clone, Copy)]
pub struct Definition {
    pub name: &'static str,
    pub paper: &'static [(&'static str, &'static str)],
    pub outputs: &'static [&'static str],
    pub fills: &'static [&'static str],
    pub writes: &'static str,
    pub hashes_inputs: bool,
    pub mixes_runs: bool,
    pub resources: Resources,
    own_flags: fn() -> Command,
    add_settings: fn(Command) -> Command,
    pub(super) settings_to_yaml: fn(&ArgMatches) -> Result<Value>,
    pub(super) settings_to_json: fn(&ArgMatches) -> Result<serde_json::Value>,
    pub call: fn(&ArgMatches) -> Result<Box<dyn Call>>,
}

impl Definition {
    pub fn of<S: Stage>() -> Self {
        Self {
            name: S::NAME,
            paper: S::PAPER,
            outputs: S::OUTPUTS,
            fills: S::FILLS,
            writes: S::WRITES,
            hashes_inputs: S::HASHES_INPUTS,
            mixes_runs: S::MIXES_RUNS,
            resources: S::RESOURCES,
            own_flags: S::command,
            add_settings: S::Settings::augment_args,
            settings_to_yaml: |matches| Ok(serde_yaml::to_value(S::Settings::from_arg_matches(matches)?)?),
            settings_to_json: |matches| Ok(serde_json::to_value(S::Settings::from_arg_matches(matches)?)?),
            call: |matches| Ok(Box::new(Parsed(S::from_arg_matches(matches)?))),
        }
    }

    /// All its flags.
    pub fn command(&self) -> Command {
        Common::augment_args((self.own_flags)())
            .name(self.name)
            .bin_name(self.name)
            .version(env!("CARGO_PKG_VERSION"))
            .arg_required_else_help(true)
    }

    /// Its settings alone.
    pub(super) fn settings(&self) -> Command {
        (self.add_settings)(Command::new(self.name).no_binary_name(true).disable_help_flag(true))
    }

    /// Those of these settings' names whose values are neither the default nor the preset's, and so are the user's.
    pub fn chosen_among(&self, settings: &serde_json::Value) -> Result<Vec<String>> {
        let with = |flags: Vec<String>| (self.settings_to_json)(&self.settings().try_get_matches_from(flags)?);
        let paper = self.paper.iter().map(|(key, value)| format!("--{key}={value}"));
        let usual = [with(Vec::new())?, with(paper.collect())?];
        Ok(self.setting_names().into_iter().filter(|key| usual.iter().all(|own| own[key] != settings[key])).collect())
    }

    /// Under which heading `--help` lists a setting.
    pub fn heading_of(&self, key: &str) -> Option<String> {
        let settings = self.settings();
        Some(settings.get_arguments().find(|flag| flag.get_long() == Some(key))?.get_help_heading()?.to_owned())
    }

    pub fn setting_names(&self) -> Vec<String> {
        self.settings().get_arguments().filter_map(|flag| flag.get_long().map(str::to_owned)).collect()
    }
}
