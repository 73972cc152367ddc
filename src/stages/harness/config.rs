//! The settings file. From weakest to strongest: defaults, the preset, the file's top level, its
//! sections, flags.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, FromArgMatches, ValueEnum};
use serde_yaml::Value;

use super::definition::Definition;
use super::flags::{Common, Preset};
use super::paths::check_input;
use super::process::WrongCall;
use crate::formats::{in_file, text};

/// Settings that may stand at the file's top level, for every stage that has them.
const SHARED_KEYS: &[&str] = &[
    "seed",
    "method",
    "domains",
    "spatial",
    "label-column",
    "baseline",
    "device",
    "trust-inputs",
    "min-counts",
    "min-fragments",
    "min-tss-enrichment",
    "min-share-in-peaks",
    "max-mitochondrial-share",
];

/// Flags' names without their dashes, and their values.
type Settings = BTreeMap<String, String>;

/// Parses a stage's call. The preset's and the file's settings become flags, unless the user gave that flag.
/// So each setting has one definition, one default and one check.
pub fn parse_call(stage: &Definition, stages: &[Definition], mut arguments: Vec<OsString>) -> Result<ArgMatches> {
    let typed = stage.command().try_get_matches_from(&arguments)?;
    let common = Common::from_arg_matches(&typed)?;
    let settings = Config::load(stages, common.config.as_deref(), common.preset)?.settings_of(stage);
    let untyped =
        settings.iter().filter(|(key, _)| typed.value_source(&key.replace('-', "_")) != Some(ValueSource::CommandLine));
    arguments.splice(1..1, untyped.map(|(key, value)| format!("--{key}={value}").into()));
    Ok(stage.command().try_get_matches_from(arguments)?)
}

#[derive(Default)]
pub struct Config {
    preset: Option<Preset>,
    shared: Settings,
    sections: BTreeMap<&'static str, Settings>,
}

impl Config {
    /// Reads the file and checks all of it, whichever stage asks.
    pub fn load(stages: &[Definition], path: Option<&Path>, preset: Option<Preset>) -> Result<Self> {
        let mut config = Self { preset, ..Self::default() };
        if let Some(path) = path {
            check_input(path)?;
            in_file(path, || config.read(stages, &text::read(path)?))
                .map_err(|error| WrongCall(format!("{error:#}")))?;
        }
        Ok(config)
    }

    fn read(&mut self, stages: &[Definition], yaml: &str) -> Result<()> {
        for (key, value) in entries(&serde_yaml::from_str(yaml).context("this is not valid YAML")?)? {
            if let Some(section) = stages.iter().find(|section| section.name == key) {
                let keys = section.setting_names();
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
                let sections: Vec<&str> = stages.iter().map(|section| section.name).collect();
                bail!(
                    "unknown key `{key}`; the top level takes preset, {}, and the sections {}",
                    SHARED_KEYS.join(", "),
                    sections.join(", ")
                );
            }
        }
        stages.iter().try_for_each(|section| self.parsed(section).map(drop))
    }

    /// Applies one of the driver's flags to every stage that has it, over whatever the file says.
    pub fn overrule(&mut self, key: &str, value: String) {
        self.sections.values_mut().for_each(|settings| drop(settings.remove(key)));
        self.shared.insert(key.to_owned(), value);
    }

    /// The settings of one stage that do not come from its defaults.
    fn settings_of(&self, section: &Definition) -> Settings {
        let keys = section.setting_names();
        let preset = section.paper.iter().filter(|_| self.preset == Some(Preset::Paper));
        (preset.map(|&(key, value)| (key.to_owned(), value.to_owned())))
            .chain(self.shared.clone().into_iter().filter(|(key, _)| keys.contains(key)))
            .chain(self.sections.get(section.name).cloned().unwrap_or_default())
            .collect()
    }

    /// The same as flags.
    pub fn flags_of(&self, section: &Definition) -> Vec<String> {
        self.settings_of(section).iter().map(|(key, value)| format!("--{key}={value}")).collect()
    }

    fn parsed(&self, section: &Definition) -> Result<ArgMatches> {
        section.settings().try_get_matches_from(self.flags_of(section)).map_err(|error| {
            let message = error.to_string();
            let cause = message.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
            WrongCall(format!("`{}`: {}", section.name, cause.map(str::trim).collect::<Vec<_>>().join(" "))).into()
        })
    }

    /// One stage's settings, for the plan to go by.
    pub fn resolved<T: Args>(&self, section: &Definition) -> Result<T> {
        Ok(T::from_arg_matches(&self.parsed(section)?)?)
    }

    /// The settings of a stage that the user has changed, each with whether it stands in that stage's own section.
    pub fn chosen(&self, section: &Definition) -> Result<Vec<(String, bool)>> {
        let keys = section.chosen_among(&(section.settings_to_json)(&self.parsed(section)?)?)?;
        let is_own = |key: &String| self.sections.get(section.name).is_some_and(|own| own.contains_key(key));
        Ok(keys.into_iter().map(|key| (key.clone(), is_own(&key))).collect())
    }

    /// A settings file for one stage alone, with every setting spelled out.
    pub fn resolved_yaml(&self, section: &Definition) -> Result<String> {
        let matches = self.parsed(section)?;
        Ok(serde_yaml::to_string(&BTreeMap::from([(section.name, (section.settings_to_yaml)(&matches)?)]))?)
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
