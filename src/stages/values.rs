//! Kinds of value that several stages' flags take.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::harness::WrongCall;
pub use super::harness::count;
use crate::core::{Labels, Spots};
use crate::formats::subset::Subset;
use crate::formats::tables::per_spot;
use crate::numerics::nearest::ExactLimit;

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

    /// For a network: the program that trains it. It is installed on its own, since it alone needs libtorch.
    pub fn program(self) -> anyhow::Result<Option<PathBuf>> {
        let program = std::env::current_exe()?.with_file_name("train-network");
        ensure!(
            self == Self::Weave || program.is_file(),
            WrongCall(format!(
                "INSTINCT and spatiAlign need the networks, which are not installed: there is no {}. Add them with \
                 `make install` or by installing the Cargo package sliceweave-networks, use the full image, \
                 or give --method weave",
                program.display()
            ))
        );
        Ok((self != Self::Weave).then_some(program))
    }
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

#[derive(Args, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Exactness {
    /// Beyond this many spots, neighbours are approximate; 0 is never [paper: 0]
    #[arg(long, value_name = "SPOTS", default_value_t = ExactLimit::USUAL.0, value_parser = exact_limit)]
    exact_up_to: usize,
}

impl Exactness {
    pub fn limit(self) -> ExactLimit {
        ExactLimit(self.exact_up_to)
    }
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

/// `[SAMPLE=]FILE`
#[derive(Clone)]
pub struct SliceFile {
    pub sample: Option<String>,
    pub path: PathBuf,
}

impl SliceFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (sample, path) = split_name(text, |path| Path::new(path).exists());
        Ok(Self { sample: sample.map(str::to_owned), path: path.into() })
    }
}

#[derive(Args)]
pub struct Subsets {
    /// For a file that holds several slices: which rows are this sample's. Give it once per sample
    #[arg(long, num_args = 2, allow_hyphen_values = true, value_names = ["SAMPLE", "COLUMN=VALUE"])]
    subset: Vec<String>,
}

impl Subsets {
    pub fn of(&self, sample: Option<&str>) -> Result<Option<Subset>, WrongCall> {
        let pair = self.subset.chunks(2).find(|pair| Some(pair[0].as_str()) == sample);
        pair.map(|pair| pair[1].parse()).transpose().map_err(WrongCall)
    }
}

#[derive(Args, Serialize)]
pub struct NoSettings {}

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
