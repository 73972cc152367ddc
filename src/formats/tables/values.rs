//! `S.values/`: a slice's folder with a dense list of adjusted values for each spot, in place of counts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrow::datatypes::Float32Type;

use super::per_spot::spot_columns;
use super::slice::{GROUP_ENTRIES, write_folder};
use super::{Kind, Outputs};
use crate::core::{Feature, Spots};
use crate::formats::ownership::is_our_folder;
use crate::formats::sheet::check_name;

/// Where a sample's values go, if that replaces nothing but earlier values.
pub fn folder_in(parent: &Path, sample: &str) -> Result<PathBuf> {
    check_name(sample)?;
    let folder = parent.join(format!("{sample}.values"));
    ensure!(
        !folder.exists() || is_our_folder(&folder),
        "{}: this exists and is not an output of ours",
        folder.display()
    );
    Ok(folder)
}

/// `block` makes the values of some rows, row by row. Only a few blocks are in memory at once.
pub fn write(
    outputs: &mut Outputs,
    target: &Path,
    spots: &Spots,
    features: &[Feature],
    block: impl Fn(Range<usize>) -> Vec<f32> + Sync,
) -> Result<()> {
    let group_rows = (4 * GROUP_ENTRIES).div_ceil(features.len());
    write_folder(
        outputs,
        target,
        outputs.provenance(Kind::Values),
        features,
        None,
        spots.len().div_ceil(group_rows),
        |group| {
            let rows = group * group_rows..spots.len().min((group + 1) * group_rows);
            spot_columns(&spots.select(rows.clone())).lists::<Float32Type>(
                "value",
                rows.clone().map(|_| features.len()),
                block(rows),
            )
        },
    )
}
