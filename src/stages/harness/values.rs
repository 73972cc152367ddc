//! Kinds of value that several stages' flags take.

use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;

use crate::core::{Labels, Spots};
use crate::formats::tables::per_spot;

/// The model that a run trains. The stages before training prepare its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Ours: the patterns that neighbours agree on, aligned where the slices match
    Weave,
    Instinct,
    Spatialign,
}

impl Method {
    pub const DEFAULT: &str = "weave";
    pub const PAPER: (&str, &str) = ("method", "instinct");
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grouping {
    Group,
    Slice,
}

impl Grouping {
    pub fn read(self, path: &Path) -> anyhow::Result<(Spots, Labels)> {
        let (spots, groups) = per_spot::read_groups(path)?;
        let groups = if self == Self::Slice { Labels::of_slices(&spots) } else { groups };
        Ok((spots, groups))
    }
}

pub fn count<const LEAST: usize, const MOST: usize>(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|count| (LEAST..=MOST).contains(count))
        .ok_or(format!("give a whole number from {LEAST} to {MOST}"))
}

/// The size beyond which work is sampled or approximate. That needs some spots to work on.
pub fn exact_limit(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&spots| spots == 0 || spots >= 1000).ok_or("give 0, or 1000 or more".to_owned())
}

fn number(text: &str, accept: impl Fn(f64) -> bool, wanted: &str) -> Result<f64, String> {
    let value = text.trim().parse().ok().filter(|&value: &f64| value.abs() < 1e30 && accept(value));
    value.ok_or(format!("give a number {wanted}, with a decimal point"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    number(text, |value| value > 0.0, "above 0")
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    number(text, |value| value >= 0.0, "of 0 or more")
}

pub fn share(text: &str) -> Result<f64, String> {
    number(text, |value| (0.0..=1.0).contains(&value), "from 0 to 1")
}

/// Splits `[NAME=]FILE`. Both parts may hold `=`, so the split is where an existing file begins.
pub fn split_name(text: &str, exists: impl Fn(&str) -> bool) -> (Option<&str>, &str) {
    let mut splits = text.match_indices('=').map(|(place, _)| (Some(&text[..place]), &text[place + 1..]));
    let split = splits.clone().find(|(_, file)| exists(file)).or(splits.next());
    split.filter(|_| !exists(text)).unwrap_or((None, text))
}

pub fn switch(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err("give true or false".to_owned()),
    }
}

pub fn reach(text: &str) -> Result<f64, String> {
    number(text, |value| (0.0..=100.0).contains(&value), "from 0 to 100")
}

/// A prior's strength. Beyond this the data would have no say.
pub fn strength(text: &str) -> Result<f64, String> {
    non_negative(text).ok().filter(|&strength| strength <= 50.0).ok_or("give a number from 0 to 50".to_owned())
}
