//! `S.slice/` and `S.counts/`: a folder with one slice's spots, counts and features.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Int32Type};

use super::columns::check_kind;
use super::dropped::{self, Dropped};
use super::features::FeatureTable;
use super::folder::{DROPPED_FILE, FEATURES_FILE, QUALITY_FILE, SPOTS_FILE};
use super::per_spot::{read_spots, spot_columns};
use super::writer::{TableWriter, write_table};
use super::{Columns, Kind, Outputs, Provenance, Table, features, storage};
use crate::core::{CountRule, Csr, Feature, Slice, Spots, examples};
use crate::formats::in_file;
use crate::formats::signature::Signature;

/// Small enough for a core's cache, and far below the 2^31 values that one Arrow list column can hold.
pub(super) const GROUP_ENTRIES: usize = 1 << 18;
const GROUP_ROWS: usize = 1 << 16;
const MATRIX_COLUMNS: [&str; 3] = ["feature", "count", "value"];

/// What a folder may hold beside the spots, the counts and the features.
#[derive(Default)]
pub struct Notes {
    pub quality: Option<Columns>,
    /// Further columns of the table of features.
    pub flags: Vec<(&'static str, Vec<bool>)>,
    /// The slice's barcodes that have been left out so far.
    pub dropped: Vec<Dropped>,
}

pub fn write(outputs: &mut Outputs, target: &Path, slice: &Slice, notes: Notes) -> Result<()> {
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
    write_folder(outputs, target, of_counts, &slice.features, notes, bounds.len() - 1, group)
}

/// `group` makes each of the row groups of the spots' table.
pub(super) fn write_folder(
    outputs: &mut Outputs,
    target: &Path,
    of_spots: Provenance,
    features: &[Feature],
    notes: Notes,
    groups: usize,
    group: impl Fn(usize) -> Columns + Sync,
) -> Result<()> {
    let [of_features, of_quality, of_dropped] =
        [Kind::Features, Kind::SpotQuality, Kind::Dropped].map(|kind| outputs.provenance(kind));
    let Notes { quality, flags, dropped } = notes;
    let features =
        || flags.into_iter().fold(features::columns(features.iter()), |table, (name, flags)| table.flags(name, flags));
    outputs.create(target, |folder| {
        fs::create_dir(&folder)?;
        let (features, spots) = rayon::join(
            || write_table(&folder.join(FEATURES_FILE), &of_features, features()),
            || {
                let mut writer = TableWriter::new(&folder.join(SPOTS_FILE), false, &of_spots)?;
                writer.add_groups(groups, |number| group(number).finish()).and_then(|()| writer.finish())
            },
        );
        features.and(spots)?;
        if !dropped.is_empty() {
            write_table(&folder.join(DROPPED_FILE), &of_dropped, dropped::columns(&dropped))?;
        }
        quality.map_or(Ok(()), |table| write_table(&folder.join(QUALITY_FILE), &of_quality, table))
    })
}

fn features_file(folder: &Path) -> Result<PathBuf> {
    in_file(folder, || {
        const REMEDY: &str = "give a folder that import-slice or fragment-count wrote";
        let signature = Signature::of(folder)?;
        ensure!(signature == Signature::Folder, "this is {}; {REMEDY}", signature.description());
        ensure!(
            [SPOTS_FILE, FEATURES_FILE].iter().all(|name| folder.join(name).is_file()),
            "it lacks {SPOTS_FILE} or {FEATURES_FILE}; {REMEDY}"
        );
        Ok(folder.join(FEATURES_FILE))
    })
}

pub fn read_features(folder: &Path) -> Result<Vec<Feature>> {
    features::read(&features_file(folder)?)
}

/// Folders that have the first one's features share them.
pub fn read_features_of_each(folders: &[PathBuf]) -> Result<Vec<FeatureTable>> {
    features::read_each(&folders.iter().map(|folder| features_file(folder)).collect::<Result<Vec<_>>>()?)
}

pub fn read(folder: &Path) -> Result<Slice> {
    let features = read_features(folder)?;
    let ((counts, rule), spots) = (read_counts(folder, features.len())?, read_own_spots(folder)?);
    Ok(Slice { spots, features, counts, rule })
}

pub fn read_counts(folder: &Path, columns: usize) -> Result<(Csr<u32>, Option<CountRule>)> {
    let mut counts = Csr::new(columns);
    visit_counts(folder, columns, |block| counts.append(&block)).map(|rule| (counts, rule))
}

pub fn read_own_spots(folder: &Path) -> Result<Spots> {
    let spots = read_spots(folder)?;
    ensure!(
        spots.samples.len() == 1,
        "{}: it holds several samples ({}); give each a folder of its own",
        folder.display(),
        examples(&spots.samples)
    );
    Ok(spots)
}

/// Shows `visit` a folder's counts, some rows at a time.
pub fn visit_counts(folder: &Path, columns: usize, mut visit: impl FnMut(Csr<u32>)) -> Result<Option<CountRule>> {
    let path = folder.join(SPOTS_FILE);
    let check = |provenance: Option<&Provenance>| check_kind(provenance, &[Kind::Counts]);
    let take = |block| {
        visit(block);
        Ok(())
    };
    let read =
        || storage::visit_groups(&path, Some(&MATRIX_COLUMNS), check, |batch| counts_of(&Table(batch), columns), take);
    Ok(in_file(&path, read)?.and_then(|provenance| provenance.count_rule))
}

/// Counts or values.
pub fn kind_of(folder: &Path) -> Result<Kind> {
    let schema = in_file(folder, || storage::read_schema(&folder.join(SPOTS_FILE)))?;
    Ok(if schema.column_with_name("value").is_some() { Kind::Values } else { Kind::Counts })
}

/// Shows `visit` a folder's counts or values, some rows at a time. `of_counts` makes values of the counts.
pub fn visit(
    folder: &Path,
    columns: usize,
    of_counts: impl Fn(Csr<u32>) -> Csr<f32> + Sync,
    mut visit: impl FnMut(Csr<f32>) -> Result<()>,
) -> Result<()> {
    let (path, mut outcome) = (folder.join(SPOTS_FILE), Ok(()));
    let convert = |batch| {
        let table = Table(batch);
        if table.has("value") { values_of(&table, columns) } else { counts_of(&table, columns).map(&of_counts) }
    };
    // The visitor's own error is not this file's.
    let take = |block| {
        outcome = visit(block);
        ensure!(outcome.is_ok(), "stopped");
        Ok(())
    };
    let check = |provenance: Option<&Provenance>| check_kind(provenance, &[Kind::Counts, Kind::Values]);
    let read = in_file(&path, || storage::visit_groups(&path, Some(&MATRIX_COLUMNS), check, convert, take));
    outcome.and(read.map(drop))
}

fn counts_of(table: &Table, columns: usize) -> Result<Csr<u32>> {
    let Csr { offsets, indices, values, .. } = sparse_rows::<Int32Type>(table, "count", columns)?;
    ensure!(values.iter().min().is_none_or(|&least| least >= 0), "a `count` is negative; give raw counts");
    Ok(Csr { columns, offsets, indices, values: bytemuck::cast_vec(values) }.into_canonical())
}

/// With a `feature` list the values are sparse, and otherwise there is one for each feature.
fn values_of(table: &Table, columns: usize) -> Result<Csr<f32>> {
    let values = if table.has("feature") {
        let values = sparse_rows::<Float32Type>(table, "value", columns)?;
        ensure!(
            (0..values.rows()).all(|row| values.row(row).0.is_sorted_by(|a, b| a < b)),
            "a spot's `feature` list does not ascend"
        );
        Csr::by_rows(values.rows(), columns, |row, entries| {
            entries.extend(
                values.entries(row).filter(|entry| entry.1 != 0.0).map(|(column, value)| (column as u32, value)),
            );
        })
    } else {
        let (offsets, values) = table.lists::<Float32Type>("value")?;
        ensure!(
            offsets.iter().zip(0..).all(|(&offset, row)| offset == row * columns),
            "a spot's `value` list does not have one per feature"
        );
        Csr::from_dense(&values, columns)
    };
    ensure!(values.values.iter().all(|value| value.is_finite()), "a `value` is not finite");
    Ok(values)
}

fn sparse_rows<T: ArrowPrimitiveType>(table: &Table, name: &str, columns: usize) -> Result<Csr<T::Native>> {
    let ((offsets, indices), (own_offsets, values)) = (table.lists::<Int32Type>("feature")?, table.lists::<T>(name)?);
    ensure!(offsets == own_offsets, "a spot's `feature` and `{name}` lists differ in length");
    let indices: Vec<u32> = bytemuck::cast_vec(indices);
    ensure!(
        indices.iter().max().is_none_or(|&last| (last as usize) < columns),
        "a `feature` is not one of the {columns} rows of {FEATURES_FILE}; number them from 0"
    );
    Ok(Csr { columns, offsets, indices, values })
}
