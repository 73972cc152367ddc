//! The compression filters that HDF5 leaves to plug-ins: Zstandard, and Blosc around it, LZ4 or zlib.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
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
            bytes.truncate(bytes.len().saturating_sub(4));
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

/// Blosc 1: a header of 16 bytes, the offsets of blocks, and in each block one stream or one per byte of an element.
fn blosc(packed: &[u8], size: usize) -> Result<Vec<u8>> {
    const CUT: &str = "a Blosc chunk is damaged";
    let word = |at: usize| {
        packed.get(at..).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_le_bytes(*bytes) as usize).context(CUT)
    };
    let (block_size, flags, width) = (word(8)?, packed[2], usize::from(packed[3]));
    ensure!(word(4)? == size && block_size > 0 && width > 0, CUT);
    let [is_shuffled, is_stored, is_bit_shuffled, is_unsplit] = [0, 1, 2, 4].map(|bit| flags >> bit & 1 == 1);
    if is_stored {
        return Ok(packed.get(16..).context(CUT)?.to_vec());
    }
    ensure!(!is_bit_shuffled, "it uses Blosc's bit shuffle; {REMEDY}");
    let mut bytes = Vec::new();
    for block in 0..size.div_ceil(block_size) {
        let length = block_size.min(size - block * block_size);
        let streams = if is_unsplit || length < block_size || width > 16 || length / width < 128 { 1 } else { width };
        let (mut at, mut planes, stream_size) = (word(16 + 4 * block)?, Vec::new(), length / streams);
        for _ in 0..streams {
            let stream = packed.get(at + 4..at + 4 + word(at)?).context(CUT)?;
            match flags >> 5 {
                _ if stream.len() == stream_size => planes.extend(stream),
                1 => planes.extend(lz4_flex::block::decompress(stream, stream_size)?),
                3 => drop(flate2::read::ZlibDecoder::new(stream).take(stream_size as u64).read_to_end(&mut planes)?),
                4 => planes.extend(zstd::bulk::decompress(stream, stream_size)?),
                _ => bail!("it uses Blosc with BloscLZ or Snappy; {REMEDY}"),
            }
            at += 4 + stream.len();
        }
        bytes.extend(if is_shuffled { unshuffle(&planes, width) } else { planes });
    }
    Ok(bytes)
}
