//! A run's options as data, from the flags of `sliceweave run`. The workflows take the same ones.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Args, Command};

use super::request::Request;

/// Each wiring has its own way to say these.
const NOT_OPTIONS: [&str; 4] = ["input", "outdir", "config", "threads"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Text,
    Integer,
    Number,
    Switch,
    File,
    Files,
}

pub struct RunOption {
    pub name: String,
    pub help: String,
    pub heading: String,
    pub value: Value,
}

impl RunOption {
    pub fn names_files(&self) -> bool {
        matches!(self.value, Value::File | Value::Files)
    }
}

pub fn options() -> Vec<RunOption> {
    let option = |flag: &Arg| {
        let kind = flag.get_value_parser().type_id();
        let value = match flag.get_action() {
            ArgAction::Append => Value::Files,
            _ if kind == TypeId::of::<PathBuf>() => Value::File,
            _ if kind == TypeId::of::<bool>() => Value::Switch,
            _ if kind == TypeId::of::<usize>() || kind == TypeId::of::<u64>() => Value::Integer,
            _ if kind == TypeId::of::<f64>() => Value::Number,
            _ => Value::Text,
        };
        Some(RunOption {
            name: flag.get_long().filter(|name| !NOT_OPTIONS.contains(name))?.to_owned(),
            help: flag.get_help()?.to_string(),
            heading: flag
                .get_help_heading()
                .filter(|_| kind == TypeId::of::<PathBuf>())
                .unwrap_or("Options")
                .to_owned(),
            value,
        })
    };
    Request::augment_args(Command::new("run")).get_arguments().filter_map(option).collect()
}
