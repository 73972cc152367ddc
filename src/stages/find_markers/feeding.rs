//! Reads a study's counts or values for the test, as little of them at a time as it allows.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use crate::core::{Csr, Feature, Labels, Modality};
use crate::formats::tables::study::{Member, Study};
use crate::methods::counting::{carry_over, destinations};
use crate::methods::features::shared_genes;
use crate::methods::markers::{Design, Grouped, Trial};

/// Values may be dense, so they are read several times, about this many at a time.
pub const VALUES_PER_PASS: usize = 1 << 27;

/// The features that the slices have in common, and their test.
pub fn test(study: &Study, groups: &Labels, design: Design) -> Result<(Vec<Feature>, Trial)> {
    let features = common_features(study)?;
    let mut trial = Trial::new(design, Modality::of(&features), features.len());
    let groups_of = |member: &Member| member.run_rows.iter().map(|&row| groups.codes[row]).collect();
    for batch in study.members.chunks(if trial.takes_single_slices() { 1 } else { study.members.len() }) {
        if study.holds_values {
            let mut done = 0;
            while done < features.len() {
                let (slices, columns) = read_values(batch, groups, done)?;
                done = columns.end;
                trial.add_values(&slices, columns);
            }
        } else {
            let read = |member: &Member| Ok((counts_on(&features, member)?, groups_of(member)));
            trial.add_counts(batch.par_iter().map(read).collect::<Result<_>>()?);
        }
    }
    Ok((features, trial))
}

/// Paired RNA comes straight from import-slice, so its genes may differ between slices.
fn common_features(study: &Study) -> Result<Vec<Feature>> {
    study.features().map(<[_]>::to_vec).or_else(|error| {
        let sets: Vec<&[Feature]> = study.members.iter().map(|member| member.features.as_slice()).collect();
        let genes = shared_genes(&sets);
        if study.holds_values || sets.iter().all(|set| 2 * genes.len() < set.len()) { Err(error) } else { Ok(genes) }
    })
}

fn counts_on(features: &[Feature], member: &Member) -> Result<Csr<u32>> {
    let counts = member.counts()?;
    Ok(if *member.features == features {
        counts
    } else {
        carry_over(counts, &destinations(&member.features, features), features.len())
    })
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
