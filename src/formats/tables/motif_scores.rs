//! Reads what `score-motifs` wrote.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrow_array::types::{Float32Type, Float64Type, Int32Type};
use rustc_hash::FxHashMap;

use super::{Kind, Table, check_kind, storage};
use crate::core::{Motif, Spots};
use crate::formats::in_file;

const OF_ONE_RUN: &str = "give files from one call of score-motifs";

/// In the order of the motif file, without their counts.
pub fn read_motifs(path: &Path) -> Result<Vec<Motif>> {
    in_file(path, || {
        let table = Table::read(path, &[Kind::Motifs])?;
        let names = table.required_strings("motif")?.into_iter().zip(table.required_strings("name")?);
        let motifs = names.map(|(id, name)| Motif { id, name, counts: Vec::new() });
        let mut numbered: Vec<_> = table.numbers::<Int32Type>("number")?.into_iter().zip(motifs).collect();
        numbered.sort_by_key(|&(number, _)| number);
        Ok(numbered.into_iter().map(|(_, motif)| motif).collect())
    })
}

/// Shows `visit` the deviations of each of `spots` that has them, with its row.
pub fn visit_deviations(path: &Path, spots: &Spots, motifs: usize, mut visit: impl FnMut(usize, &[f32])) -> Result<()> {
    let rows: FxHashMap<(&str, &str), usize> =
        (0..spots.len()).map(|row| ((spots.sample_of(row), spots.barcodes[row].as_str()), row)).collect();
    let take = |table: Table| {
        let (samples, barcodes) = (table.required_text("sample")?, table.required_text("barcode")?);
        let (offsets, values) = table.lists::<Float32Type>("deviation")?;
        for (spot, bounds) in samples.iter().flatten().zip(barcodes.iter().flatten()).zip(offsets.windows(2)) {
            ensure!(bounds[1] - bounds[0] == motifs, "it does not have a value for each motif; {OF_ONE_RUN}");
            rows.get(&spot).into_iter().for_each(|&row| visit(row, &values[bounds[0]..bounds[1]]));
        }
        Ok(())
    };
    let (columns, check) = (["sample", "barcode", "deviation"], |own: Option<&_>| check_kind(own, &[Kind::Deviations]));
    in_file(path, || storage::visit_groups(path, Some(&columns), check, |batch| Ok(Table(batch)), take).map(drop))
}

/// Each peak's share of G and C, and each motif's peaks.
pub fn read_matches(path: &Path, peaks: usize, motifs: usize) -> Result<(Vec<f64>, Vec<Vec<u32>>)> {
    in_file(path, || {
        let table = Table::read_checked(path, Some(&["gc", "motifs"]), |own| check_kind(own, &[Kind::Features]))?;
        ensure!(table.rows() == peaks, "it has other peaks than the counts; give files of the same run");
        let ((offsets, matched), mut members) = (table.lists::<Int32Type>("motifs")?, vec![Vec::new(); motifs]);
        for (bounds, peak) in offsets.windows(2).zip(0..) {
            for &motif in &matched[bounds[0]..bounds[1]] {
                members
                    .get_mut(motif as usize)
                    .with_context(|| format!("it has other motifs; {OF_ONE_RUN}"))?
                    .push(peak);
            }
        }
        Ok((table.numbers::<Float64Type>("gc")?.into_iter().map(Option::unwrap_or_default).collect(), members))
    })
}
