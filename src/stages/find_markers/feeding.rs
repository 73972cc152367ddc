//! Reads a study's counts or values for the test, as little of them at a time as it allows.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use crate::core::{Csr, Feature, Labels, Modality};
use crate::formats::tables::study::{Member, Study};
use crate::methods::markers::{Design, Grouped, Trial};

/// Values may be dense, so they are read several times, about this many at a time.
pub const VALUES_PER_PASS: usize = 1 << 27;

/// The slices' features, and their test.
pub fn test(study: &Study, groups: &Labels, design: Design) -> Result<(Vec<Feature>, Trial)> {
    let features = study.features()?.to_vec();
    let mut trial = Trial::new(design, Modality::of(&features), features.len());
    let groups_of = |member: &Member| member.run_rows.iter().map(|&row| groups.codes[row]).collect();
    for batch in study.members.chunks(if trial.takes_single_slices() { 1 } else { study.members.len() }) {
        let measured: Vec<&[bool]> = batch.iter().map(|member| member.measured.as_slice()).collect();
        if study.holds_values {
            let mut done = 0;
            while done < features.len() {
                let (slices, columns) = read_values(batch, groups, done)?;
                done = columns.end;
                trial.add_values(&slices, &measured, columns);
            }
        } else {
            let read = |member: &Member| Ok((member.counts()?, groups_of(member)));
            trial.add_counts(batch.par_iter().map(read).collect::<Result<_>>()?, &measured);
        }
    }
    Ok((features, trial))
}

/// As many columns from `first` on as fit, judged by the first rows.
fn read_values(batch: &[Member], groups: &Labels, first: usize) -> Result<(Vec<Grouped<f32>>, Range<usize>)> {
    let (features, spots) = (batch[0].features.len(), batch.iter().map(|member| member.run_rows.len()).sum::<usize>());
    let (mut end, mut slices) = (None, Vec::new());
    for member in batch {
        let (mut matrix, mut own_groups) = (Csr::new(features), Vec::new());
        member.visit(|rows, block| {
            let passes = || (spots * block.values.len() / block.rows().max(1)).div_ceil(VALUES_PER_PASS).max(1);
            let end = *end.get_or_insert_with(|| features.min(first + features.div_ceil(passes())));
            for (columns, values) in (0..block.rows()).map(|row| block.row(row)) {
                let [start, stop] =
                    [first, end].map(|bound| columns.partition_point(|&column| (column as usize) < bound));
                matrix.push_row(&columns[start..stop], &values[start..stop]);
            }
            own_groups.extend(rows.iter().map(|&row| groups.codes[row]));
            Ok(())
        })?;
        slices.push((matrix, own_groups));
    }
    Ok((slices, first..end.unwrap_or(features)))
}
