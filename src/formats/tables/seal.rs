//! A checksum inside each of our files, of all its other bytes.
//!
//! It stands in a part of the file that other programs replace when they save a table, so a table
//! that a user has edited carries none and is accepted.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::formats::fingerprint::of_range;

const MARK: &str = "sliceweave, checksum ";
const DIGITS: usize = 32;
/// The mark lies this near to one end of the file.
const REACH: u64 = 1 << 18;

/// The text to put in the file, for [`fill_in`] to complete.
pub fn blank() -> String {
    format!("{MARK}{:0DIGITS$}", 0)
}

/// Where the digits are, and what they should be.
fn locate(file: &File) -> Result<Option<(u64, String)>> {
    let length = file.metadata()?.len();
    for start in [length.saturating_sub(REACH), 0] {
        let mut bytes = vec![0; REACH.min(length) as usize];
        file.read_exact_at(&mut bytes, start)?;
        if let Some(place) = memchr::memmem::rfind(&bytes, MARK.as_bytes()) {
            let place = start + (place + MARK.len()) as u64;
            let sum =
                of_range(file, 0..place)?.rotate_left(1) ^ of_range(file, length.min(place + DIGITS as u64)..length)?;
            return Ok(Some((place, format!("{sum:0DIGITS$x}"))));
        }
    }
    Ok(None)
}

/// Seals a finished file, and makes sure that it is on the disk: a full network disk shows only then.
pub fn fill_in(path: &Path) -> Result<()> {
    let file = OpenOptions::new().read(true).write(true).open(path)?;
    let (place, digits) = locate(&file)?.context("the file has no room for its checksum")?;
    file.write_all_at(digits.as_bytes(), place)?;
    Ok(file.sync_all()?)
}

pub fn check(path: &Path) -> Result<()> {
    let (file, mut stored) = (File::open(path)?, [0; DIGITS]);
    if let Some((place, digits)) = locate(&file)? {
        ensure!(
            file.read_exact_at(&mut stored, place).is_ok() && stored == digits.as_bytes(),
            "its checksum is wrong, so it is damaged; copy it again, or rerun the stage that wrote it"
        );
    }
    Ok(())
}
