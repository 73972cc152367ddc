//! What a stage's own definition of a flag says about it.

use clap::ArgAction;

use super::step::key;
use crate::stages::harness::Definition;

pub struct Port {
    pub help: String,
    /// It has no flag, and comes after the others.
    pub is_operand: bool,
    pub is_required: bool,
    pub naming: Naming,
}

/// How a slice's name goes with its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    None,
    /// `SAMPLE=VALUE`
    Joined,
    /// `--flag SAMPLE VALUE`
    Apart,
}

impl Port {
    /// # Panics
    /// If the stage has no such flag. A test checks the graph for that.
    pub fn of(stage: &Definition, flag: &str) -> Self {
        let command = stage.command();
        let argument = command.get_arguments().find(|argument| argument.get_id() == &key(flag));
        let argument = argument.unwrap_or_else(|| panic!("{} has no flag {flag}", stage.name));
        let takes_several = matches!(argument.get_action(), ArgAction::Append);
        Self {
            help: argument.get_help().map_or(String::new(), ToString::to_string),
            is_operand: argument.is_positional(),
            is_required: argument.is_required_set(),
            naming: match argument.get_value_names().unwrap_or_default() {
                [name] if takes_several && name.starts_with("SAMPLE=") => Naming::Joined,
                [name, _] if name == "SAMPLE" => Naming::Apart,
                _ => Naming::None,
            },
        }
    }
}
