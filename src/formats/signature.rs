//! Tells what a file is by its first bytes, whatever its name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Folder,
    Hdf5,
    Parquet,
    Arrow,
    Safetensors,
    Bgzf,
    Gzip,
    /// Also Excel's workbooks, old and new.
    Zip,
    Tar,
    PackedHdf5,
    OtherCompression,
    Alignments,
    Other,
}

impl Signature {
    pub fn of(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder);
        }
        // Opening a pipe would wait for a writer.
        ensure!(path.metadata()?.is_file(), "this is a pipe or a device, which cannot be read twice; give a file");
        let mut start = Vec::new();
        File::open(path)?.take(1 << 12).read_to_end(&mut start)?;
        let mut inner = Vec::new();
        // The gzip stream is cut off here, so an error is expected.
        let _ = flate2::read::MultiGzDecoder::new(start.as_slice()).take(512).read_to_end(&mut inner);
        let is_tar = |bytes: &[u8]| bytes.get(257..262) == Some(b"ustar");
        Ok(match start.as_slice() {
            _ if inner.starts_with(b"BAM\x01") || start.starts_with(b"CRAM\x03") => Self::Alignments,
            _ if is_tar(&start) || is_tar(&inner) => Self::Tar,
            _ if inner.starts_with(b"\x89HDF") => Self::PackedHdf5,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] | [0xfd, b'7', b'z', ..] => {
                Self::OtherCompression
            }
            [0x89, b'H', b'D', b'F', ..] => Self::Hdf5,
            [b'P', b'A', b'R', b'1', ..] => Self::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Self::Arrow,
            [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', ..] => Self::Bgzf,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => Self::Safetensors,
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Zip,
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
            Self::Safetensors => "a model or its weights",
            Self::Bgzf | Self::Gzip => "a gzip file",
            Self::Zip => "a zip archive or an Excel workbook",
            Self::Tar => "a tar archive, which must be unpacked first (`tar xf`)",
            Self::PackedHdf5 => "an HDF5 file inside gzip, which must be unpacked first (`gunzip`)",
            Self::OtherCompression => "compressed with Zstandard, bzip2 or xz, which must be unpacked first",
            Self::Alignments => {
                "a BAM or CRAM file. Make fragments from it first, for example with `sinto fragments -b FILE.bam -f fragments.tsv`"
            }
            Self::Other => "text or an unknown format",
        }
    }
}
