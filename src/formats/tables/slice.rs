//! `S.slice/` and `S.counts/`: a folder with one slice's spots, counts and features.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use arrow::datatypes::Int32Type;

use super::columns::check_kind;
use super::outputs::write_table;
use super::per_spot::{checked, spot_columns, spots_of};
use super::{Columns, Kind, Outputs, Provenance, Table, features, storage};
use crate::core::{Csr, Feature, Slice, Spots, examples};
use crate::formats::in_file;
use crate::formats::signature::Signature;

pub(super) const SPOTS_FILE: &str = "spots.parquet";
const FEATURES_FILE: &str = "features.parquet";
pub(super) const QUALITY_FILE: &str = "qc.parquet";
pub const TABLES: [&str; 3] = [SPOTS_FILE, FEATURES_FILE, QUALITY_FILE];
/// Small enough for a core's cache, and far below the 2^31 values that one Arrow list column can hold.
pub(super) const GROUP_ENTRIES: usize = 1 << 18;
const GROUP_ROWS: usize = 1 << 16;

pub fn write(outputs: &mut Outputs, target: &Path, slice: &Slice, quality: Option<Columns>) -> Result<()> {
    let counts = &slice.counts;
    let mut bounds = vec![0];
    for row in 1..=counts.rows() {
        let first = bounds[bounds.len() - 1];
        if row == counts.rows()
            || row - first == GROUP_ROWS
            || counts.offsets[row] - counts.offsets[first] >= GROUP_ENTRIES
        {
            bounds.push(row);
        }
    }
    let group = |number: usize| {
        let rows = bounds[number]..bounds[number + 1];
        let entries = counts.offsets[rows.start]..counts.offsets[rows.end];
        let lengths = rows.clone().map(|row| counts.row(row).0.len());
        let signed =
            |values: &[u32]| values[entries.clone()].iter().map(|&value| value.min(i32::MAX as u32) as i32).collect();
        spot_columns(&slice.spots.select(rows))
            .lists::<Int32Type>("feature", lengths.clone(), signed(&counts.indices))
            .lists::<Int32Type>("count", lengths, signed(&counts.values))
    };
    let of_counts = Provenance { count_rule: slice.rule, ..outputs.provenance(Kind::Counts) };
    write_folder(outputs, target, of_counts, &slice.features, quality, bounds.len() - 1, group)
}

/// `group` makes each of the row groups of the spots' table.
pub(super) fn write_folder(
    outputs: &mut Outputs,
    target: &Path,
    of_spots: Provenance,
    features: &[Feature],
    quality: Option<Columns>,
    groups: usize,
    group: impl Fn(usize) -> Columns + Sync,
) -> Result<()> {
    let of_features = outputs.provenance(Kind::Features);
    let of_quality = outputs.provenance(Kind::SpotQuality);
    outputs.create(target, |folder| {
        fs::create_dir(&folder)?;
        let (features, spots) = rayon::join(
            || write_table(&folder.join(FEATURES_FILE), false, &of_features, features::columns(features.iter())),
            || {
                storage::write_groups(&folder.join(SPOTS_FILE), false, &of_spots, groups, |number| {
                    group(number).finish()
                })
            },
        );
        features.and(spots)?;
        quality.map_or(Ok(()), |table| write_table(&folder.join(QUALITY_FILE), false, &of_quality, table))
    })
}

/// Whether replacing this folder would lose nothing but a slice.
pub fn is_replaceable(folder: &Path) -> bool {
    let is_ours = |name: &str| TABLES.contains(&name) || name == ".snakemake_timestamp";
    fs::read_dir(folder).is_ok_and(|mut entries| {
        entries.all(|entry| entry.is_ok_and(|entry| is_ours(&entry.file_name().to_string_lossy())))
    })
}

pub fn read_features(folder: &Path) -> Result<Vec<Feature>> {
    in_file(folder, || {
        const REMEDY: &str = "give a folder that import-slice or fragment-count wrote";
        let signature = Signature::of(folder)?;
        ensure!(signature == Signature::Folder, "this is {}; {REMEDY}", signature.description());
        ensure!(
            [SPOTS_FILE, FEATURES_FILE].iter().all(|name| folder.join(name).is_file()),
            "it lacks {SPOTS_FILE} or {FEATURES_FILE}; {REMEDY}"
        );
        Ok(())
    })?;
    features::read(&folder.join(FEATURES_FILE))
}

pub fn read(folder: &Path) -> Result<Slice> {
    let features = read_features(folder)?;
    let path = folder.join(SPOTS_FILE);
    in_file(&path, || {
        let (groups, provenance) = storage::read_groups(
            &path,
            None,
            |provenance| check_kind(provenance, &[Kind::Counts]),
            |batch| read_group(&Table(batch), features.len()),
        )?;
        let (mut spots, mut blocks) = (Spots::default(), Vec::new());
        for (own, block) in groups {
            spots.extend_from(&own, 0..own.len());
            blocks.push(block);
        }
        ensure!(
            spots.samples.len() <= 1,
            "it holds several samples ({}); give each a folder of its own",
            examples(&spots.samples)
        );
        let (spots, counts) = (checked(spots)?, Csr::stack(features.len(), blocks));
        Ok(Slice { spots, features, counts, rule: provenance.and_then(|provenance| provenance.count_rule) })
    })
}

fn read_group(table: &Table, columns: usize) -> Result<(Spots, Csr<u32>)> {
    let ((offsets, indices), (count_offsets, values)) =
        (table.lists::<Int32Type>("feature")?, table.lists::<Int32Type>("count")?);
    ensure!(offsets == count_offsets, "a spot's `feature` and `count` lists differ in length");
    ensure!(values.iter().min().is_none_or(|&least| least >= 0), "a `count` is negative; give raw counts");
    let (indices, values): (Vec<u32>, Vec<u32>) = (bytemuck::cast_vec(indices), bytemuck::cast_vec(values));
    ensure!(
        indices.iter().max().is_none_or(|&last| (last as usize) < columns),
        "a `feature` is not one of the {columns} rows of {FEATURES_FILE}; number them from 0"
    );
    Ok((spots_of(table)?, Csr { columns, offsets, indices, values }.into_canonical()))
}
