//! The compression filters that HDF5 leaves to plug-ins: Zstandard and Blosc.

use anyhow::{Result, bail, ensure};
use hdf5_pure::Filter;

const SHUFFLE: u16 = 2;
const FLETCHER: u16 = 3;
const BLOSC: u16 = 32001;
const ZSTANDARD: u16 = 32015;
/// Deflate, shuffle, Fletcher's checksum, scale-offset and LZF.
const BUILT_IN: [u16; 5] = [1, SHUFFLE, FLETCHER, 6, 32000];
const REMEDY: &str = "save the file with gzip, LZF, Zstandard or no compression";

pub fn is_built_in(filter: &Filter) -> bool {
    BUILT_IN.contains(&filter.id().get())
}

/// Undoes one filter on a chunk of `size` bytes, in elements of `width`.
pub fn undo(filter: &Filter, mut bytes: Vec<u8>, size: usize, width: usize) -> Result<Vec<u8>> {
    match filter.id().get() {
        SHUFFLE => Ok(unshuffle(&bytes, width)),
        FLETCHER => {
            let stored = bytes.split_off(bytes.len().saturating_sub(4));
            ensure!(
                stored == fletcher(&bytes).to_le_bytes(),
                "a chunk's Fletcher checksum is wrong, so the file is damaged; copy it again"
            );
            Ok(bytes)
        }
        ZSTANDARD => Ok(zstd::bulk::decompress(&bytes, size)?),
        BLOSC => blosc(&bytes, size),
        number => {
            bail!("it uses the HDF5 filter {} (number {number}); {REMEDY}", filter.name().unwrap_or("of no name"))
        }
    }
}

/// From all first bytes, then all second bytes and so on, back to whole elements.
fn unshuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let (count, mut whole) = (bytes.len() / width, bytes.to_vec());
    for (place, plane) in bytes.chunks_exact(count.max(1)).take(width).enumerate().filter(|_| count > 0) {
        whole[place..].iter_mut().step_by(width).zip(plane).for_each(|(out, &byte)| *out = byte);
    }
    whole
}

#[allow(unsafe_code)]
fn blosc(packed: &[u8], size: usize) -> Result<Vec<u8>> {
    let (mut bytes, mut declared) = (vec![0u8; size], 0);
    // SAFETY: the first call makes sure that the second reads within `packed`, and that writes at most `size` bytes.
    let written = unsafe {
        let is_valid = blosc_src::blosc_cbuffer_validate(packed.as_ptr().cast(), packed.len(), &mut declared) == 0;
        is_valid.then(|| blosc_src::blosc_decompress_ctx(packed.as_ptr().cast(), bytes.as_mut_ptr().cast(), size, 1))
    };
    ensure!(
        written.and_then(|written| usize::try_from(written).ok()) == Some(size),
        "a Blosc chunk is damaged, or uses Snappy; copy the file again, or {REMEDY}"
    );
    Ok(bytes)
}

/// HDF5's form of Fletcher's checksum: of big-endian words, with sums from 1 to 65535 unless all are 0.
fn fletcher(bytes: &[u8]) -> u32 {
    let folded = |sum: u32| (sum & 0xffff) + (sum >> 16);
    let (mut low, mut high) = (0, 0);
    for word in bytes.chunks(2) {
        low = folded(low + u32::from(u16::from_be_bytes([word[0], word.get(1).copied().unwrap_or(0)])));
        high = folded(high + low);
    }
    high << 16 | low
}
