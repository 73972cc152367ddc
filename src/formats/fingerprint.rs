//! Hashes of content, for provenance and for deciding what to redo.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::in_file;

/// The hash of a file's bytes, or of a folder's names and bytes.
pub fn of_path(path: &Path) -> Result<String> {
    let mut hasher = Xxh3::new();
    in_file(path, || add_path(path, &mut hasher))?;
    Ok(finish(&hasher))
}

pub fn of_value(value: &impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    finish(&hasher)
}

fn finish(hasher: &Xxh3) -> String {
    format!("xxh128:{:032x}", hasher.digest128())
}

fn add_path(path: &Path, hasher: &mut Xxh3) -> Result<()> {
    if path.is_dir() {
        let mut names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        names.sort();
        // Workflow engines and file browsers leave hidden files in folders.
        for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
            hasher.update(name.as_encoded_bytes());
            add_path(&path.join(name), hasher)?;
        }
        return Ok(());
    }
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    while let bytes @ [_, ..] = file.fill_buf()? {
        hasher.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(())
}
