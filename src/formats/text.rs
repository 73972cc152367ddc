//! Text files, plain or compressed.

mod blocks;
mod cells;
mod delimited;
mod lines;
mod pieces;
mod stream;
mod workbook;

pub use blocks::{Block, parse_in_order};
pub use cells::{bare, class, column_key, flag, integer, is_missing, is_total, label, number};
pub use delimited::{Delimited, Row, cell_reader};
pub use lines::{LONE_CR, LineError, each_line, parse_in_parallel};
pub use stream::Stream;

use std::path::Path;

use anyhow::{Result, bail};

use super::limits::check_table_size;

/// A whole text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    /// A compressed file does not tell its size, so one that unpacks to more than this is measured before it is held.
    const HELD_UNMEASURED: usize = 1 << 27;
    check_table_size(path.metadata()?.len())?;
    let mut bytes = Vec::new();
    visit_pieces(path, |text| {
        if (bytes.len()..bytes.len() + text.len()).contains(&HELD_UNMEASURED) {
            let mut size = 0;
            visit_pieces(path, |text| {
                size += text.len() as u64;
                check_table_size(size)
            })?;
        }
        bytes.extend_from_slice(text);
        Ok(())
    })?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(place) = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER)) {
        bail!("line {}: this is not UTF-8 text; save it as \"CSV UTF-8\"", text[..place].matches('\n').count() + 1);
    }
    Ok(text.into_owned())
}

/// A file's first lines: the comments that it starts with, however many, and a few lines of content at least.
pub fn first_lines(path: &Path) -> Result<Vec<String>> {
    const FEWEST: usize = 4;
    const MOST: usize = 1000;
    const MOST_BYTES: usize = 1 << 26;
    let is_content = |line: &[u8]| line.first().is_some_and(|first| !b"#%\r\n".contains(first));
    let (mut pieces, mut buffer, mut bytes, mut begun) = (pieces::Pieces::open(path)?, Vec::new(), Vec::new(), 0);
    while begun <= FEWEST
        && bytes.len() < MOST_BYTES
        && let Some(piece) = pieces.next()?
    {
        let text = piece.text(&mut buffer)?;
        begun += memchr::memchr_iter(b'\n', text).filter(|end| is_content(&text[end + 1..])).take(FEWEST + 1).count();
        bytes.extend_from_slice(text);
    }
    let (text, mut seen) = (encoding_rs::UTF_8.decode(&bytes).0, 0);
    // The last line may go on in the next piece.
    let whole = text.rfind('\n').filter(|_| begun > FEWEST).map_or(&*text, |end| &text[..end]);
    let lines = whole.lines().take_while(|line| {
        seen += usize::from(is_content(line.as_bytes()));
        seen <= MOST
    });
    Ok(lines.map(str::to_owned).collect())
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
