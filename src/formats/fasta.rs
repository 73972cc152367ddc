//! A genome in FASTA, plain or compressed, read one contig at a time with no index.

use std::path::Path;

use anyhow::{Result, ensure};
use memchr::memchr;

use super::{in_file, text};

/// Shows `visit` each contig's name and bases.
pub fn visit(path: &Path, mut visit: impl FnMut(&str, &[u8]) -> Result<()>) -> Result<()> {
    in_file(path, || {
        let (mut header, mut bases, mut in_header) = (Vec::new(), Vec::new(), false);
        let mut finish = |header: &[u8], bases: &[u8]| {
            let header = String::from_utf8_lossy(header);
            header
                .get(1..)
                .and_then(|header| header.split_whitespace().next())
                .map_or(Ok(()), |name| visit(name, bases))
        };
        text::visit_pieces(path, |mut text| {
            text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
            while !text.is_empty() {
                let (line, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |end| end + 1));
                if line[0] == b'>' && !in_header {
                    finish(&header, &bases)?;
                    (header, in_header) = (Vec::new(), true);
                    bases.clear();
                }
                if in_header {
                    header.extend_from_slice(line)
                } else {
                    bases.extend_from_slice(line.trim_ascii())
                }
                ensure!(!header.is_empty() || bases.is_empty(), "it does not start with `>`; give a genome in FASTA");
                (text, in_header) = (rest, in_header && !line.ends_with(b"\n"));
            }
            Ok(())
        })?;
        finish(&header, &bases)
    })
}
