//! The settings file. From weakest to strongest: defaults, the preset, the file's top level, its
//! sections, flags.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, Command, ValueEnum};
use serde::Serialize;
use serde_yaml::Value;

use super::{Stage, WrongCall};
use crate::formats::{in_file, text};
use crate::stages;

/// Settings that may stand at the file's top level, for every stage that has them.
const SHARED_KEYS: [&str; 6] = ["seed", "method", "domains", "spatial", "label-column", "device"];

/// Flags' names without their dashes, and their values.
type Settings = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Preset {
    /// Each method as its authors' program computes it
    Paper,
}

/// A stage's settings, apart from its files and its code.
pub struct Section {
    pub name: &'static str,
    paper: &'static [(&'static str, &'static str)],
    add_flags: fn(Command) -> Command,
    to_yaml: fn(&ArgMatches) -> Result<Value>,
}

impl Section {
    pub const fn new<T: Args + Serialize>(name: &'static str, paper: &'static [(&'static str, &'static str)]) -> Self {
        Self {
            name,
            paper,
            add_flags: T::augment_args,
            to_yaml: |matches| Ok(serde_yaml::to_value(T::from_arg_matches(matches)?)?),
        }
    }

    pub const fn of<S: Stage>() -> Self {
        Self::new::<S::Settings>(S::NAME, S::PAPER)
    }

    fn command(&self) -> Command {
        (self.add_flags)(Command::new(self.name).no_binary_name(true).disable_help_flag(true))
    }

    fn keys(&self) -> Vec<String> {
        self.command().get_arguments().filter_map(|flag| flag.get_long().map(str::to_owned)).collect()
    }

    fn parse(&self, settings: &Settings) -> Result<ArgMatches> {
        let flags = settings.iter().map(|(key, value)| format!("--{key}={value}"));
        self.command().try_get_matches_from(flags).map_err(|error| {
            let message = error.to_string();
            let lines: Vec<&str> = message
                .trim_start_matches("error: ")
                .lines()
                .take_while(|line| !line.is_empty())
                .map(str::trim)
                .collect();
            anyhow::anyhow!("`{}`: {}", self.name, lines.join(" "))
        })
    }
}

#[derive(Default)]
pub struct Config {
    preset: Option<Preset>,
    shared: Settings,
    sections: BTreeMap<&'static str, Settings>,
}

impl Config {
    /// Reads the file and checks all of it, whichever stage asks.
    pub fn load(path: Option<&Path>, preset: Option<Preset>) -> Result<Self> {
        let mut config = Self { preset, ..Self::default() };
        if let Some(path) = path {
            super::check_input(path)?;
            in_file(path, || config.read(&text::read(path)?)).map_err(|error| WrongCall(format!("{error:#}")))?;
        }
        Ok(config)
    }

    fn read(&mut self, yaml: &str) -> Result<()> {
        for (key, value) in entries(&serde_yaml::from_str(yaml).context("this is not valid YAML")?)? {
            if let Some(section) = stages::sections().find(|section| section.name == key) {
                let keys = section.keys();
                for (key, value) in entries(value).with_context(|| format!("section `{}`", section.name))? {
                    ensure!(
                        keys.contains(&key),
                        "section `{}` has no setting `{key}`; it has: {}",
                        section.name,
                        keys.join(", ")
                    );
                    self.sections
                        .entry(section.name)
                        .or_default()
                        .extend(flag_value(&key, value)?.map(|value| (key, value)));
                }
            } else if SHARED_KEYS.contains(&key.as_str()) {
                self.shared.extend(flag_value(&key, value)?.map(|value| (key, value)));
            } else if key == "preset" {
                let named = flag_value(&key, value)?
                    .map(|name| Preset::from_str(&name, true).ok().context("the only `preset` is `paper`"));
                self.preset = self.preset.or(named.transpose()?);
            } else {
                let sections: Vec<&str> = stages::sections().map(|section| section.name).collect();
                bail!(
                    "unknown key `{key}`; the top level takes preset, {}, and the sections {}",
                    SHARED_KEYS.join(", "),
                    sections.join(", ")
                );
            }
        }
        stages::sections().try_for_each(|section| section.parse(&self.settings_of(section)).map(drop))
    }

    /// Applies one of the driver's flags to every stage that has it, over whatever the file says.
    pub fn overrule(&mut self, key: &str, value: String) {
        self.sections.values_mut().for_each(|settings| drop(settings.remove(key)));
        self.shared.insert(key.to_owned(), value);
    }

    /// The settings of one stage that do not come from its defaults.
    pub fn settings_of(&self, section: &Section) -> Settings {
        let keys = section.keys();
        let preset = section.paper.iter().filter(|_| self.preset == Some(Preset::Paper));
        (preset.map(|&(key, value)| (key.to_owned(), value.to_owned())))
            .chain(self.shared.clone().into_iter().filter(|(key, _)| keys.contains(key)))
            .chain(self.sections.get(section.name).cloned().unwrap_or_default())
            .collect()
    }

    /// One stage's settings, for the driver to wire it by.
    pub fn resolved<T: Args>(&self, name: &str) -> Result<T> {
        let section = stages::sections().find(|section| section.name == name).context("there is no such stage")?;
        Ok(T::from_arg_matches(&section.parse(&self.settings_of(section))?)?)
    }

    /// A settings file for one stage alone, with every setting spelled out.
    pub fn resolved_yaml(&self, section: &Section) -> Result<String> {
        let matches = section.parse(&self.settings_of(section)).map_err(|error| WrongCall(error.to_string()))?;
        Ok(serde_yaml::to_string(&BTreeMap::from([(section.name, (section.to_yaml)(&matches)?)]))?)
    }
}

/// A mapping's entries, with keys spelled as flags are.
fn entries(mapping: &Value) -> Result<BTreeMap<String, &Value>> {
    let mut entries = BTreeMap::new();
    if !mapping.is_null() {
        for (key, value) in
            mapping.as_mapping().context("write settings as `key: value`, one a line, with a space after the colon")?
        {
            let key = key
                .as_str()
                .context("a key is not a name")?
                .trim_start_matches('-')
                .to_lowercase()
                .replace(['_', ' '], "-");
            ensure!(entries.insert(key.clone(), value).is_none(), "`{key}` occurs twice; keep one");
        }
    }
    Ok(entries)
}

/// A value as it would follow its flag. Null leaves the setting as it was.
fn flag_value(key: &str, value: &Value) -> Result<Option<String>> {
    Ok(match value {
        Value::Null => None,
        Value::Bool(switch) => Some(switch.to_string()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) => Some(text.clone()),
        Value::Sequence(items) if items.is_empty() => None,
        Value::Sequence(items) => Some(
            items.iter().filter_map(|item| flag_value(key, item).transpose()).collect::<Result<Vec<_>>>()?.join(","),
        ),
        _ => bail!("`{key}` takes a value, not further keys; check the indentation"),
    })
}
