//! What a file may declare. Each limit is far above real data, and is stated in docs/inputs.md.

use anyhow::{Result, ensure};

pub const MOST_BARCODES: u64 = 100_000_000;
pub const MOST_FEATURES: u64 = 50_000_000;
pub const MOST_CONTIGS: usize = 1_000_000;
pub const LONGEST_LINE: usize = 1 << 18;
/// For the sheet, positions, labels, peaks and the like, which are read whole.
const LARGEST_TABLE_BYTES: u64 = 1 << 31;

pub fn check_table_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= LARGEST_TABLE_BYTES,
        "it holds over {} GiB, which is the limit for a table; check that this is the right file",
        LARGEST_TABLE_BYTES >> 30
    );
    Ok(())
}

pub fn check_shape(barcodes: u64, features: u64) -> Result<()> {
    ensure!(
        barcodes <= MOST_BARCODES && features <= MOST_FEATURES,
        "it declares {barcodes} barcodes and {features} features, but the limits are {MOST_BARCODES} and {MOST_FEATURES}"
    );
    Ok(())
}
