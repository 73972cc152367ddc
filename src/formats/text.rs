//! Text files, plain or compressed.

mod cells;
mod delimited;
mod lines;
mod pieces;

pub use cells::{column_key, integer, is_missing, label, number};
pub use delimited::{Delimited, Row};
pub use lines::{LineError, each_line, parse_in_parallel};

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::limits::LARGEST_TABLE_BYTES;

/// A whole text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let mut pieces = pieces::Pieces::open(path)?;
    let (mut bytes, mut buffer) = (Vec::new(), Vec::new());
    while let Some(piece) = pieces.next()? {
        bytes.extend_from_slice(piece.text(&mut buffer)?);
        ensure!(
            bytes.len() <= LARGEST_TABLE_BYTES,
            "it has over {LARGEST_TABLE_BYTES} bytes of text, which is the limit for a table"
        );
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(place) = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER)) {
        bail!("line {}: this is not UTF-8 text; save it as \"CSV UTF-8\"", text[..place].matches('\n').count() + 1);
    }
    Ok(text.into_owned())
}

/// The lines of a file's first piece, which hold any header.
pub fn first_lines(path: &Path) -> Result<Vec<String>> {
    const MOST: usize = 1000;
    let Some(piece) = pieces::Pieces::open(path)?.next()? else { return Ok(Vec::new()) };
    let mut buffer = Vec::new();
    Ok(encoding_rs::UTF_8.decode(piece.text(&mut buffer)?).0.lines().take(MOST).map(str::to_owned).collect())
}
