//! `S.values/`: a slice's folder with adjusted values or gene scores in place of counts.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use arrow_array::types::{Float32Type, Int32Type};

use super::per_spot::spot_columns;
use super::slice::{GROUP_ENTRIES, Notes, write_folder};
use super::{Columns, Kind, Outputs};
use crate::core::{Csr, Feature, Spots};

/// `block` makes the values of some rows, row by row. Only a few blocks are in memory at once.
pub fn write_dense(
    outputs: &mut Outputs,
    target: &Path,
    spots: &Spots,
    features: &[Feature],
    block: impl Fn(Range<usize>) -> Vec<f32> + Sync,
) -> Result<()> {
    write(outputs, target, spots, features, features.len(), |table, rows| {
        table.lists::<Float32Type>("value", rows.clone().map(|_| features.len()), block(rows))
    })
}

/// The same for values that are mostly zero. A spot has about `per_spot` others.
pub fn write_sparse(
    outputs: &mut Outputs,
    target: &Path,
    spots: &Spots,
    features: &[Feature],
    per_spot: usize,
    block: impl Fn(Range<usize>) -> Csr<f32> + Sync,
) -> Result<()> {
    write(outputs, target, spots, features, per_spot, |table, rows| {
        let Csr { offsets, indices, values, .. } = block(rows);
        let lengths = || offsets.windows(2).map(|bounds| bounds[1] - bounds[0]);
        table.lists::<Int32Type>("feature", lengths(), bytemuck::cast_vec(indices)).lists::<Float32Type>(
            "value",
            lengths(),
            values,
        )
    })
}

fn write(
    outputs: &mut Outputs,
    target: &Path,
    spots: &Spots,
    features: &[Feature],
    per_spot: usize,
    add_values: impl Fn(Columns, Range<usize>) -> Columns + Sync,
) -> Result<()> {
    let group_rows = (4 * GROUP_ENTRIES).div_ceil(per_spot.max(1));
    write_folder(
        outputs,
        target,
        outputs.provenance(Kind::Values),
        features,
        Notes::default(),
        spots.len().div_ceil(group_rows),
        |group| {
            let rows = group * group_rows..spots.len().min((group + 1) * group_rows);
            add_values(spot_columns(&spots.select(rows.clone())), rows)
        },
    )
}
