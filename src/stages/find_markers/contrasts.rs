//! Feeds a study's counts or values to the rank-sum test.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use crate::core::{Csr, Feature, Modality};
use crate::formats::tables::study::{Member, Study};
use crate::methods::counting::{carry_over, destinations};
use crate::methods::features::shared_genes;
use crate::methods::markers::{Contrast, Design, Scale};
use crate::methods::reduction::{PeakRules, Stacked, Transform, weigh_peaks};

/// Dense values are read several times, this many at a time.
const VALUES_PER_PASS: usize = 1 << 27;

pub struct Tested {
    pub features: Vec<Feature>,
    pub contrasts: Vec<Contrast>,
    pub scale: Scale,
}

pub fn test(study: &Study, design: &Design, min_share: f64, by_depth: bool) -> Result<Tested> {
    if study.holds_values {
        return test_values(study, design);
    }
    let (features, slices) = common_counts(study)?;
    let counts = Stacked::new(features.len(), &slices);
    let transform = match Modality::of(&features) {
        Modality::Peaks => weigh_peaks(&counts, &PeakRules { min_share, ..PeakRules::PLAIN }),
        Modality::Genes => Transform::of_genes(features.len(), (0..features.len()).collect(), PeakRules::PLAIN.scale),
    };
    let totals: Vec<f32> = counts.rows.par_iter().map(|&row| transform.total(row)).collect();
    let (columns, entries) = (&transform.columns, slices.iter().map(|slice| slice.values.len()).sum());
    // Shares are ranked, not their logarithms: one division rounds equal ratios alike, and keeps others apart.
    let shares = |row: usize, places: Range<usize>, out: &mut Vec<(u32, f32)>| {
        let (own, values) = counts.rows[row];
        let [first, end] = [columns[places.start], columns[places.end - 1] + 1]
            .map(|bound| own.partition_point(|&column| (column as usize) < bound));
        out.extend(
            transform.kept((&own[first..end], &values[first..end])).map(|(place, count)| (place, count / totals[row])),
        );
    };
    let (mut design, scale) = (design.clone(), if design.allow_for_ties { Scale::Plain } else { Scale::Logged });
    if by_depth {
        design.split_by_depth(&totals);
    }
    // A mean of logarithms rises with depth, and a mean of shares does not.
    let tested = |place: usize, share: f32| match scale {
        Scale::Logged => transform.value(place as u32, share, transform.formula.scale),
        _ => share * transform.formula.scale,
    };
    let contrasts = design.test(0..columns.len(), entries, shares, tested);
    Ok(Tested { features: columns.iter().map(|&column| features[column].clone()).collect(), contrasts, scale })
}

/// Paired RNA comes straight from import-slice, so its genes may differ between slices.
fn common_counts(study: &Study) -> Result<(Vec<Feature>, Vec<Csr<u32>>)> {
    let slices: Vec<Csr<u32>> = study.members.par_iter().map(Member::counts).collect::<Result<_>>()?;
    let error = match study.features() {
        Ok(features) => return Ok((features.to_vec(), slices)),
        Err(error) => error,
    };
    let sets: Vec<Vec<Feature>> = study.members.iter().map(|member| member.features.to_vec()).collect();
    let genes = shared_genes(&sets);
    if sets.iter().all(|set| 2 * genes.len() < set.len()) {
        return Err(error);
    }
    let slices = slices
        .into_iter()
        .zip(&sets)
        .map(|(counts, own)| carry_over(&counts, &destinations(own, &genes), genes.len()))
        .collect();
    Ok((genes, slices))
}

fn test_values(study: &Study, design: &Design) -> Result<Tested> {
    let (features, run_rows) = (study.features()?, study.members.iter().flat_map(|member| &member.run_rows));
    let mut places = vec![0; run_rows.clone().max().map_or(0, |last| last + 1)];
    let spots = run_rows.zip(0..).map(|(&row, place)| places[row] = place).count();
    let (mut contrasts, mut scale, width) = (Vec::new(), Scale::Plain, VALUES_PER_PASS.div_ceil(spots));
    for first in (0..features.len()).step_by(width) {
        let columns = first..features.len().min(first + width);
        let mut dense = vec![0.0; spots * columns.len()];
        study.visit(|rows, block| {
            scale = if block.values.iter().any(|&value| value < 0.0) { Scale::Signed } else { scale };
            for (own, &row) in rows.iter().enumerate() {
                let wanted = block.entries(own).filter(|(column, _)| columns.contains(column));
                wanted.for_each(|(column, value)| dense[places[row] * columns.len() + column - first] = value);
            }
            Ok(())
        })?;
        contrasts.extend(design.test(
            columns.clone(),
            dense.len(),
            |row, own, out| {
                let entries = own.map(|column| (column as u32, dense[row * columns.len() + column - first]));
                out.extend(entries.filter(|&(_, value)| value != 0.0));
            },
            |_, value| value,
        ));
    }
    Ok(Tested { features: features.to_vec(), contrasts, scale })
}
