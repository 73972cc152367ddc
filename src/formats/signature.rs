//! Tells what a file is by its first bytes, whatever its name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Folder,
    Hdf5,
    Parquet,
    Arrow,
    Bgzf,
    Gzip,
    /// Also Excel's workbooks.
    Zip,
    Other,
}

impl Signature {
    pub fn of(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder);
        }
        let mut start = Vec::new();
        File::open(path)?.take(16).read_to_end(&mut start)?;
        Ok(match start.as_slice() {
            [0x89, b'H', b'D', b'F', ..] => Self::Hdf5,
            [b'P', b'A', b'R', b'1', ..] => Self::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Self::Arrow,
            [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', ..] => Self::Bgzf,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            _ => Self::Other,
        })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Bgzf | Self::Gzip | Self::Other)
    }

    pub fn is_table(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Folder => "a folder",
            Self::Hdf5 => "an HDF5 file",
            Self::Parquet => "a Parquet table",
            Self::Arrow => "an Arrow table",
            Self::Bgzf | Self::Gzip => "a gzip file",
            Self::Zip => "a zip archive or an Excel workbook",
            Self::Other => "text or an unknown format",
        }
    }
}
