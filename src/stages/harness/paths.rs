//! Checks on a stage's paths before it does any work.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::process::WrongCall;
use crate::formats::in_file;
use crate::formats::ownership::is_replaceable;

pub fn check_input(path: &Path) -> Result<()> {
    in_file(path, || {
        let kind = fs::metadata(path).context("cannot find it; check the path")?.file_type();
        ensure!(kind.is_file() || kind.is_dir(), "this is a pipe or a device, which cannot be read twice; give a file");
        File::open(path).map(drop).context("cannot read it; check its permissions")
    })
}

/// The path with links resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = path
        .ancestors()
        .find_map(|ancestor| Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?)));
    existing.unwrap_or(path)
}

/// Whether the two are one file, or one lies within the other.
pub fn overlap(first: &Path, second: &Path) -> bool {
    let (first, second) = (resolved(first), resolved(second));
    first.starts_with(&second) || second.starts_with(&first)
}

pub fn check(inputs: &[&Path], config: Option<&Path>, outputs: &[&Path], writes: &str) -> Result<()> {
    inputs.iter().try_for_each(|input| check_input(input))?;
    for (number, output) in outputs.iter().enumerate() {
        let refuse = |cause: String| {
            bail!(WrongCall(format!("{}: {cause}; choose another name for the output", output.display())))
        };
        let is_named = |suffix: &str| output.extension().is_some_and(|own| own.eq_ignore_ascii_case(suffix));
        let others = ["csv", "tsv", "txt", "bed", "narrowPeak", "gz", "h5ad", "h5", "html", "yaml", "parquet"];
        if others.into_iter().any(|suffix| suffix != writes && is_named(suffix)) {
            return refuse(format!("this stage writes {writes}, not what this name says"));
        }
        if !is_replaceable(output) {
            return refuse("this exists and is not an output of ours, or was edited".to_owned());
        }
        if let Some(other) = inputs.iter().chain(&config).chain(&outputs[..number]).find(|other| overlap(other, output))
        {
            return refuse(format!("writing it would overwrite {}", other.display()));
        }
    }
    Ok(())
}
