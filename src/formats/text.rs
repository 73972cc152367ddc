//! Text files, plain or compressed.

mod cells;
mod delimited;
mod lines;
mod pieces;
mod stream;

pub use cells::{bare, column_key, flag, integer, is_missing, label, number};
pub use delimited::{Delimited, Row};
pub use lines::{LONE_CR, LineError, each_line, parse_in_parallel};
pub use stream::Stream;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::limits::LARGEST_TABLE_BYTES;

/// A whole text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    visit_pieces(path, |text| {
        bytes.extend_from_slice(text);
        ensure!(
            bytes.len() <= LARGEST_TABLE_BYTES,
            "it has over {LARGEST_TABLE_BYTES} bytes of text, which is the limit for a table"
        );
        Ok(())
    })?;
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

/// Shows `visit` a file's bytes in order, a piece at a time.
fn visit_pieces(path: &Path, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut pieces, mut buffer) = (pieces::Pieces::open(path)?, Vec::new());
    while let Some(piece) = pieces.next()? {
        visit(piece.text(&mut buffer)?)?;
    }
    Ok(())
}

/// The lines that are neither blank nor comments, trimmed, each with its number.
pub fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines =
        (1..).zip(text.split('\n')).flat_map(|(number, line)| line.split('\r').map(move |line| (number, line.trim())));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}
