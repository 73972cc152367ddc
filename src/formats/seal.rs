//! A checksum inside each of our files, of all its other bytes.
//!
//! In a table it stands in a part that other programs replace when they save one, so a table that a user has
//! edited carries none, and is accepted as an input.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::fingerprint::of_range;

const MARK: &str = "sliceweave, checksum ";
const DIGITS: usize = 32;
/// The mark lies this near to one end of the file.
const REACH: u64 = 1 << 18;

/// The text to put in the file, for [`fill_in`] to complete.
pub fn blank() -> String {
    format!("{MARK}{:0DIGITS$}", 0)
}

/// Where the digits are.
fn locate(file: &File) -> Result<Option<u64>> {
    let length = file.metadata()?.len();
    for start in [length.saturating_sub(REACH), 0] {
        let mut bytes = vec![0; REACH.min(length) as usize];
        file.read_exact_at(&mut bytes, start)?;
        if let Some(place) = memchr::memmem::rfind(&bytes, MARK.as_bytes()) {
            return Ok(Some(start + (place + MARK.len()) as u64));
        }
    }
    Ok(None)
}

/// What the digits at this place should be.
fn digits(file: &File, place: u64) -> Result<String> {
    let length = file.metadata()?.len();
    let sum = of_range(file, 0..place)?.rotate_left(1) ^ of_range(file, length.min(place + DIGITS as u64)..length)?;
    Ok(format!("{sum:0DIGITS$x}"))
}

/// Seals a finished file, and makes sure that it is on the disk: a full network disk shows only then.
pub fn fill_in(path: &Path) -> Result<()> {
    let file = OpenOptions::new().read(true).write(true).open(path)?;
    let place = locate(&file)?.context("the file has no room for its checksum")?;
    file.write_all_at(digits(&file, place)?.as_bytes(), place)?;
    Ok(file.sync_all()?)
}

/// Seals a finished file at its end, between these brackets.
pub fn append(path: &Path, [open, close]: [&str; 2]) -> Result<()> {
    write!(OpenOptions::new().append(true).open(path)?, "{open}{}{close}", blank())?;
    fill_in(path)
}

pub fn is_there(path: &Path) -> Result<bool> {
    Ok(locate(&File::open(path)?)?.is_some())
}

/// A file without a seal passes.
pub fn check(path: &Path) -> Result<()> {
    let (file, mut stored) = (File::open(path)?, [0; DIGITS]);
    if let Some(place) = locate(&file)? {
        ensure!(
            file.read_exact_at(&mut stored, place).is_ok() && stored == digits(&file, place)?.as_bytes(),
            "its checksum is wrong, so it is damaged; copy it again, or rerun the stage that wrote it"
        );
    }
    Ok(())
}
