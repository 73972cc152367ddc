//! A genome in FASTA, plain or compressed, read one contig at a time with no index.

use std::io::BufRead;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, ensure};
use noodles_fasta::record::Definition;

use super::{in_file, text};

/// Shows `visit` each contig's name and bases, until it has seen enough.
pub fn visit(path: &Path, mut visit: impl FnMut(&str, &[u8]) -> Result<ControlFlow<()>>) -> Result<()> {
    in_file(path, || {
        let mut stream = text::Stream::open(path)?;
        stream.skip_byte_order_mark()?;
        while matches!(stream.fill_buf()?, [b';' | b'#' | b'\r' | b'\n', ..]) {
            stream.skip_until(b'\n')?;
        }
        let start = stream.fill_buf()?;
        let first = start.trim_ascii_start();
        ensure!(first.starts_with(b">"), "it does not start with `>`; give a genome in FASTA");
        let lead = start.len() - first.len();
        stream.consume(lead);

        let mut reader = noodles_fasta::io::Reader::new(stream);
        let (mut definition, mut bases) = (Definition::new("", None), Vec::new());
        while reader.read_definition(&mut definition)? > 0 {
            bases.clear();
            reader.read_sequence(&mut bases)?;
            // A space at a line's end would shift every later base.
            if memchr::memchr2(b' ', b'\t', &bases).is_some() {
                bases.retain(|base| !base.is_ascii_whitespace());
            }
            if visit(&String::from_utf8_lossy(definition.name()), &bases)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}
