//! Cuts a plain, gzip or BGZF file into pieces that threads can turn into text independently.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;

use crate::formats::signature::Signature;

/// About as much text as stays in a core's cache.
const PIECE_BYTES: usize = 1 << 19;
const BGZF_HEADER_BYTES: usize = 18;
const BGZF_LARGEST_BLOCK: usize = 1 << 16;
const DAMAGED: &str = "the compressed data is truncated or damaged; copy or download the file again";

pub enum Pieces {
    Stream(Box<dyn Read + Send>),
    Bgzf { file: BufReader<File>, at_end_marker: bool },
}

pub enum Piece {
    Text(Vec<u8>),
    Bgzf { blocks: Vec<u8>, text_bytes: usize },
}

impl Pieces {
    pub fn open(path: &Path) -> Result<Self> {
        let buffered = || File::open(path).map(|file| BufReader::with_capacity(1 << 18, file));
        Ok(match Signature::of(path)? {
            Signature::Bgzf => Self::Bgzf { file: buffered()?, at_end_marker: false },
            Signature::Gzip => Self::Stream(Box::new(MultiGzDecoder::new(buffered()?))),
            Signature::Other => Self::Stream(Box::new(File::open(path)?)),
            other => bail!("this is {}; give a text file, plain or gzip-compressed", other.description()),
        })
    }

    pub fn next(&mut self) -> Result<Option<Piece>> {
        match self {
            Self::Stream(stream) => {
                let mut text = Vec::with_capacity(PIECE_BYTES);
                stream.take(PIECE_BYTES as u64).read_to_end(&mut text).context(DAMAGED)?;
                Ok((!text.is_empty()).then_some(Piece::Text(text)))
            }
            Self::Bgzf { file, at_end_marker } => {
                let (mut blocks, mut text_bytes) = (Vec::with_capacity(PIECE_BYTES / 2), 0);
                while text_bytes < PIECE_BYTES && blocks.len() < PIECE_BYTES {
                    let Some(block_text_bytes) = append_block(file, &mut blocks).context(DAMAGED)? else {
                        // A file cut between two blocks would otherwise read as complete.
                        ensure!(*at_end_marker, "the BGZF end marker is missing, so {DAMAGED}");
                        break;
                    };
                    text_bytes += block_text_bytes;
                    *at_end_marker = block_text_bytes == 0;
                }
                Ok((!blocks.is_empty()).then_some(Piece::Bgzf { blocks, text_bytes }))
            }
        }
    }
}

/// Copies the next block, and returns the size of its text. `None` is the end of the file.
fn append_block(file: &mut impl Read, blocks: &mut Vec<u8>) -> Result<Option<usize>> {
    let start = blocks.len();
    if file.take(BGZF_HEADER_BYTES as u64).read_to_end(blocks)? == 0 {
        return Ok(None);
    }
    let [0x1f, 0x8b, _, _, _, _, _, _, _, _, _, _, b'B', b'C', _, _, low, high] = blocks[start..] else {
        bail!("a block has no BGZF header");
    };
    let rest = (usize::from(u16::from_le_bytes([low, high])) + 1).saturating_sub(BGZF_HEADER_BYTES);
    ensure!(file.take(rest as u64).read_to_end(blocks)? == rest, "a block is cut short");
    let text_bytes = blocks.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    ensure!(text_bytes <= BGZF_LARGEST_BLOCK, "a block declares an impossible size");
    Ok(Some(text_bytes))
}

impl Piece {
    /// The piece's text, inflated into `buffer` if need be.
    pub fn text<'a>(&'a self, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Bgzf { blocks, text_bytes } => {
                // With a block's room to spare, the reader inflates straight into the buffer.
                buffer.resize(buffer.len().max(text_bytes + BGZF_LARGEST_BLOCK), 0);
                let mut reader = noodles_bgzf::io::Reader::new(blocks.as_slice());
                let mut filled = 0;
                while filled < *text_bytes {
                    let read = reader.read(&mut buffer[filled..]).context(DAMAGED)?;
                    ensure!(read > 0, DAMAGED);
                    filled += read;
                }
                Ok(&buffer[..filled])
            }
        }
    }
}
