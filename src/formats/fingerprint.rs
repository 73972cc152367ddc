//! Hashes of values and of bytes in files.

use std::fs::File;
use std::hash::Hash;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// A file's pieces are hashed on all threads, and then their hashes.
const PIECE_BYTES: u64 = 1 << 18;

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
