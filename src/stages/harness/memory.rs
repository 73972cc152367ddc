//! A stage's memory, estimated from the sizes of its inputs before it starts.

use std::path::Path;

use rayon::prelude::*;
use tracing::{info, warn};

use super::limits::memory_limit;
use super::process::NOT_STORED;
use crate::formats::extent::Extent;

/// The program and its buffers.
const BASE_BYTES: usize = 30_000_000;
const BYTES_PER_THREAD: usize = 20_000_000;
/// A smaller estimate is not worth a line in the log.
const NOTABLE_BYTES: usize = 500_000_000;

/// Of all of a stage's inputs. What cannot be told without reading a file counts as nothing.
#[derive(Default)]
pub struct Sizes {
    pub spots: usize,
    pub features: usize,
    /// The numbers in the lists of the per-spot tables, such as embeddings and graphs.
    pub numbers: usize,
    /// The entries of all slices' matrices, and of the largest.
    pub entries: usize,
    pub largest_slice: usize,
    /// Of the text files, once unpacked.
    pub text_bytes: usize,
}

impl Sizes {
    pub fn of(inputs: &[&Path]) -> Self {
        let (mut sizes, mut in_slices) = (Self::default(), 0);
        for own in inputs.par_iter().map(|path| Extent::of(path)).collect::<Vec<_>>() {
            sizes.features = sizes.features.max(own.features);
            sizes.text_bytes += own.text_bytes;
            if own.is_slice {
                (in_slices, sizes.entries) = (in_slices + own.spots, sizes.entries + own.entries);
                sizes.largest_slice = sizes.largest_slice.max(own.entries);
            } else {
                (sizes.spots, sizes.numbers) = (sizes.spots.max(own.spots), sizes.numbers + own.entries);
            }
        }
        Self { spots: if sizes.spots > 0 { sizes.spots } else { in_slices }, ..sizes }
    }

    /// What it takes to read the tables and the features.
    pub fn tables(&self) -> usize {
        250 * self.spots + 10 * self.numbers + 500 * self.features
    }
}

/// A whole process's bytes, from a stage's estimate.
pub fn with_overhead(bytes: usize, threads: usize) -> usize {
    bytes.saturating_add(BASE_BYTES + BYTES_PER_THREAD * threads)
}

/// It goes on in any case, since an estimate may be too high.
pub fn announce(needed: usize) {
    let gigabytes = |bytes: f64| format!("{:.2} GB", bytes / 1e9);
    match memory_limit().filter(|&(limit, _)| limit < needed as u64) {
        Some((limit, source)) => warn!(
            target: NOT_STORED,
            "it needs about {} of memory, but {source} allows {}; if it is stopped, ask for more",
            gigabytes(needed as f64),
            gigabytes(limit as f64)
        ),
        None if needed >= NOTABLE_BYTES => info!("it needs about {} of memory", gigabytes(needed as f64)),
        None => {}
    }
}
