//! Hashes of content, for provenance and for deciding what to redo.

use std::fs::{self, File};
use std::hash::Hash;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::in_file;

/// A file's pieces are hashed on all threads, and then their hashes.
const PIECE_BYTES: u64 = 1 << 18;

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
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let pieces = (0..length.div_ceil(PIECE_BYTES) as usize).into_par_iter().map_init(Vec::new, |buffer, piece| {
        let start = piece as u64 * PIECE_BYTES;
        buffer.resize(PIECE_BYTES.min(length - start) as usize, 0);
        file.read_exact_at(buffer, start).map(|()| xxh3_128(buffer).to_le_bytes())
    });
    hasher.update(pieces.collect::<Result<Vec<_>, _>>()?.as_flattened());
    Ok(())
}
