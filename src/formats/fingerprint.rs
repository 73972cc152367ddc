//! Hashes of content, for provenance and for deciding what to redo.

use std::fs::File;
use std::hash::Hash;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{in_file, matrix, ownership, vendor};

/// A file's pieces are hashed on all threads, and then their hashes.
const PIECE_BYTES: u64 = 1 << 18;

/// The hash of whatever reading a file or folder would open: not, say, the BAM in a vendor's folder.
pub fn of_path(path: &Path) -> Result<String> {
    in_file(path, || {
        let files: Vec<PathBuf> = match path.is_dir() {
            true => ownership::own_files(path)
                .into_iter()
                .chain(vendor::files(path)?)
                .filter(|name| path.join(name).exists())
                .collect(),
            false => vec![PathBuf::new()],
        };
        let mut parts = Vec::new();
        for name in files {
            let own = if path.is_dir() { path.join(&name) } else { path.to_owned() };
            for file in matrix::companions(&own).into_iter().flatten().chain([own]) {
                let file = File::open(file)?;
                parts.push((name.clone(), of_range(&file, 0..file.metadata()?.len())?));
            }
        }
        Ok(of_value(&parts))
    })
}

pub fn of_value(value: &impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("xxh128:{:032x}", hasher.digest128())
}

pub fn of_range(file: &File, bytes: Range<u64>) -> Result<u128> {
    let pieces = (0..(bytes.end - bytes.start).div_ceil(PIECE_BYTES) as usize).into_par_iter().map_init(
        Vec::new,
        |buffer, piece| {
            let start = bytes.start + piece as u64 * PIECE_BYTES;
            buffer.resize(PIECE_BYTES.min(bytes.end - start) as usize, 0);
            file.read_exact_at(buffer, start).map(|()| xxh3_128(buffer).to_le_bytes())
        },
    );
    Ok(xxh3_128(pieces.collect::<Result<Vec<_>, _>>()?.as_flattened()))
}
