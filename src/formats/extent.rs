//! How large an input is, from its metadata alone.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::guarded;
use super::hdf5::Hdf5;
use super::limits::check_shape;
use super::signature::Signature;
use super::tables::folder::{FEATURES_FILE, SPOTS_FILE};
use super::tables::{Kind, Table, storage};

/// Text shrinks about this many times under gzip.
const PACKING: usize = 4;
/// A dense matrix is taken to have one count in this many places.
const SPARSITY: usize = 10;
const MOST_ENTRIES: usize = 1 << 40;

#[derive(Default)]
pub struct Extent {
    /// Whether it is one slice's matrix, and not a table of a whole run.
    pub is_slice: bool,
    pub spots: usize,
    pub features: usize,
    /// A matrix's stored values, or the numbers in a table's lists.
    pub entries: usize,
    pub text_bytes: usize,
}

impl Extent {
    /// A file that cannot be read counts as empty here; its reader will say what is wrong.
    pub fn of(path: &Path) -> Self {
        let own = guarded(|| Self::read(path)).unwrap_or_default();
        let is_possible = check_shape(own.spots as u64, own.features as u64).is_ok() && own.entries <= MOST_ENTRIES;
        if is_possible { own } else { Self::default() }
    }

    fn read(path: &Path) -> Result<Self> {
        let bytes = fs::metadata(path)?.len() as usize;
        Ok(match Signature::of(path)? {
            Signature::Folder => {
                let ([spots, entries], [features, _]) =
                    (storage::read_shape(&path.join(SPOTS_FILE))?, storage::read_shape(&path.join(FEATURES_FILE))?);
                Self { is_slice: true, spots, features, entries, ..Self::default() }
            }
            Signature::Parquet => match (storage::read_shape(path)?, Table::provenance_of(path)?.map(|own| own.kind)) {
                ([features, _], Some(Kind::Features | Kind::Markers)) => Self { features, ..Self::default() },
                (_, Some(Kind::Differences)) => Self::default(),
                ([spots, entries], _) => Self { spots, entries, ..Self::default() },
            },
            Signature::Hdf5 => {
                let file = Hdf5::open(path)?;
                let size = |name: &str| file.array(name).map_or(0, |array| array.shape.iter().product());
                Self {
                    is_slice: true,
                    spots: size("obs/_index").max(size("obsm/spatial") / 2).max(size("matrix/barcodes")),
                    features: size("var/_index").max(size("matrix/features/id")),
                    entries: size("X/data").max(size("matrix/data")).max(size("X") / SPARSITY),
                    text_bytes: 0,
                }
            }
            Signature::Gzip | Signature::Bgzf => Self { text_bytes: PACKING * bytes, ..Self::default() },
            _ => Self { text_bytes: bytes, ..Self::default() },
        })
    }
}
