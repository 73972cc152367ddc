//! Text files, plain or compressed.

mod cells;
mod delimited;
mod lines;
mod pieces;

pub use cells::{column_key, is_missing, label, number};
pub use delimited::{Delimited, Row};
pub use lines::{LineError, parse_in_parallel};

use std::path::Path;

use anyhow::{Result, bail};

/// A whole text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let mut pieces = pieces::Pieces::open(path)?;
    let (mut bytes, mut buffer) = (Vec::new(), Vec::new());
    while let Some(piece) = pieces.next()? {
        bytes.extend_from_slice(piece.text(&mut buffer)?);
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(place) = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER)) {
        bail!("line {}: this is not UTF-8 text; save it as \"CSV UTF-8\"", text[..place].matches('\n').count() + 1);
    }
    Ok(text.into_owned())
}
