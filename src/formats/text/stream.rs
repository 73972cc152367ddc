//! A plain or compressed file's text, for a library's reader.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Result, ensure};

use super::pieces::Pieces;

pub struct Stream {
    pieces: Pieces,
    piece: Cursor<Vec<u8>>,
    scratch: Vec<u8>,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { pieces: Pieces::open(path)?, piece: Cursor::default(), scratch: Vec::new() })
    }

    pub fn skip_byte_order_mark(&mut self) -> Result<()> {
        let start = self.fill_buf()?;
        ensure!(!matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "this is UTF-16 text; save it as UTF-8");
        if start.starts_with("\u{feff}".as_bytes()) {
            self.consume(3);
        }
        Ok(())
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.piece.fill_buf()?.is_empty()
            && let Some(piece) = self.pieces.next().map_err(io::Error::other)?
        {
            self.piece = Cursor::new(piece.text(&mut self.scratch).map_err(io::Error::other)?.to_vec());
        }
        self.piece.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.piece.consume(bytes);
    }
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.piece.read(out)
    }
}
