//! A plain or compressed file's text, for a library's reader.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use anyhow::Result;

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
