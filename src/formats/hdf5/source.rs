//! The file's bytes for the HDF5 library. Its own reader takes one thread at a time, and two system calls per string.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};

use hdf5_pure::{FormatError, Source};

pub const DAMAGED: &str = "the HDF5 file is truncated or damaged; copy or save it again";

const SMALL_READ: usize = 512;
const WINDOW: u64 = 1 << 14;

pub struct Bytes {
    file: File,
    length: u64,
    /// Where the last small read started, and the bytes from there on.
    window: Mutex<(u64, Vec<u8>)>,
}

impl Bytes {
    pub fn new(file: File) -> std::io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file, window: Mutex::default() })
    }
}

impl Source for Bytes {
    fn len(&self) -> u64 {
        self.length
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<(), FormatError> {
        let read = |out: &mut [u8]| {
            self.file.read_exact_at(out, offset).map_err(|error| FormatError::Source(error.to_string()))
        };
        if out.len() > SMALL_READ || offset.saturating_add(WINDOW) > self.length {
            return read(out);
        }
        let (start, bytes) = &mut *self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if offset < *start || offset + out.len() as u64 > *start + bytes.len() as u64 {
            let mut fresh = vec![0; WINDOW as usize];
            read(&mut fresh)?;
            (*start, *bytes) = (offset, fresh);
        }
        out.copy_from_slice(&bytes[(offset - *start) as usize..][..out.len()]);
        Ok(())
    }
}
