//! Parses a large text file on all threads where the order of its lines matters, or they are very long.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{LONE_CR, Stream};
use crate::formats::limits::check_table_size;

const BLOCK_BYTES: u64 = 1 << 19;
const LONGEST_LINE: u64 = 1 << 31;

/// Whole lines.
pub struct Block {
    pub text: Vec<u8>,
    /// From 1.
    pub first_line: u64,
}

impl Block {
    /// The lines that are not blank, trimmed, each with its number.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let (ends, mut start) = (memchr::memchr_iter(b'\n', &self.text), 0);
        let lines = ends.map(move |end| self.text[std::mem::replace(&mut start, end + 1)..end].trim_ascii());
        (self.first_line..).zip(lines).filter(|(_, line)| !line.is_empty())
    }
}

/// Gives `take` what `parse` makes of each block after the first `skipped` lines, in order, until it breaks off.
pub fn parse_in_order<T: Send>(
    path: &Path,
    skipped: u64,
    parse: impl Fn(&Block) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) -> Result<()> {
    let (mut stream, mut line) = (Stream::open(path)?, skipped + 1);
    stream.skip_byte_order_mark()?;
    (0..skipped).try_for_each(|_| stream.skip_until(b'\n').map(drop))?;
    let mut next_block = || {
        let mut text = Vec::with_capacity(2 * BLOCK_BYTES as usize);
        if stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut text)? == 0 {
            return Ok(None);
        }
        stream.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut text)?;
        check_table_size(text.len() as u64).with_context(|| format!("line {line}"))?;
        text.extend((!text.ends_with(b"\n")).then_some(b'\n'));
        let block = Block { text, first_line: line };
        ensure!(block.lines().next().is_none_or(|(_, first)| !first.contains(&b'\r')), LONE_CR);
        line += memchr::memchr_iter(b'\n', &block.text).count() as u64;
        Ok(Some(block))
    };
    loop {
        let blocks = std::iter::from_fn(|| next_block().transpose()).take(2 * rayon::current_num_threads());
        let blocks: Vec<Block> = blocks.collect::<Result<_>>()?;
        if blocks.is_empty() {
            return Ok(());
        }
        for parsed in blocks.par_iter().map(&parse).collect::<Vec<_>>() {
            if take(parsed?).is_break() {
                return Ok(());
            }
        }
    }
}
