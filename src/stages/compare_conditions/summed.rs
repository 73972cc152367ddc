//! Sums the spots by replicate and group.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::core::{Feature, Labels, Spots, made_unique};
use crate::formats::tables::motif_scores::visit_deviations;
use crate::formats::tables::study::{Member, Study};
use crate::methods::conditions::{Comparison, Coverage, Sums};

/// The name of the group of all spots.
const WHOLE_TISSUE: &str = "all";

/// The spots, each with its place among the sums. The whole tissue's is the first.
pub struct Grouped<'a> {
    pub spots: &'a Spots,
    pub comparison: &'a Comparison,
    pub names: Vec<String>,
    groups: &'a Labels,
}

pub struct Summed {
    pub features: Vec<Feature>,
    pub coverage: Coverage,
    /// For each of [`Grouped::names`].
    pub sums: Vec<Sums>,
}

impl Summed {
    /// The features that one of two sets of slices measured and the other did not, the most counted first.
    pub fn one_sided(&self, sides: [&[usize]; 2]) -> Vec<&String> {
        let is_one_sided = |measured: &Vec<bool>| {
            let [first, second] = sides.map(|slices| slices.iter().any(|&slice| measured[slice]));
            first != second
        };
        let patterns: Vec<bool> = self.coverage.patterns.iter().map(is_one_sided).collect();
        let features = (0..self.features.len()).filter(|&own| patterns[self.coverage.of_feature[own] as usize]);
        let mut totals: Vec<(f64, usize)> =
            features.map(|own| (self.sums[0].totals.iter().map(|all| all[own]).sum(), own)).collect();
        totals.sort_by(|a, b| b.0.total_cmp(&a.0));
        totals.into_iter().map(|(_, own)| &self.features[own].name).collect()
    }

    /// As in the h5ad.
    pub fn names(&self) -> Vec<String> {
        made_unique(self.features.iter().map(|feature| feature.name.clone()).collect())
    }
}

impl<'a> Grouped<'a> {
    pub fn new(spots: &'a Spots, groups: &'a Labels, comparison: &'a Comparison) -> Self {
        // A user's group of that name keeps it.
        let mut names = made_unique(groups.names.iter().cloned().chain([WHOLE_TISSUE.to_owned()]).collect());
        names.rotate_right(1);
        Self { spots, comparison, names, groups }
    }

    /// Spots of no group go straight to the whole tissue, and the groups are added to it at the end.
    fn place(&self, row: usize) -> usize {
        self.groups.codes[row].map_or(0, |group| group as usize + 1)
    }

    fn blank(&self, replicates: usize, features: usize) -> Vec<Sums> {
        self.names.iter().map(|_| Sums::new(self.spots.samples.len(), replicates, features)).collect()
    }

    pub fn sum_folders(&self, folders: &[PathBuf]) -> Result<Summed> {
        let study = Study::open_some(folders, self.spots)?;
        let features = study.features()?.to_vec();
        let members: Vec<Option<&Member>> =
            (0..self.spots.samples.len()).map(|slice| study.members.iter().find(|own| own.slice == slice)).collect();
        let compared: Vec<usize> = self.comparison.replicates.iter().flat_map(|own| &own.slices).copied().collect();
        if let Some(&slice) = compared.iter().find(|&&slice| members[slice].is_none()) {
            anyhow::bail!(
                "no folder holds sample {:?}; give one for each slice that has a condition",
                self.spots.samples[slice]
            );
        }
        let is_measured = |slice: usize, feature: usize| members[slice].is_none_or(|own| own.measured[feature]);
        let coverage = Coverage::new(members.len(), features.len(), is_measured);
        let is_common = coverage.measured_by_all(&compared);

        let of_slices = |slices: &[usize]| {
            let mut sums = self.blank(1, features.len());
            for member in slices.iter().filter_map(|&slice| members[slice]) {
                self.add_slice(member, study.holds_values, &is_common, &mut sums)?;
            }
            Ok(sums)
        };
        let mut sums = self.blank(0, 0);
        for own in self.comparison.replicates.par_iter().map(|own| of_slices(&own.slices)).collect::<Vec<Result<_>>>() {
            sums.iter_mut().zip(own?).for_each(|(all, own)| all.append(own));
        }
        // Scores have become near counts, and DESeq2 takes only whole numbers.
        let scores = sums.iter_mut().flat_map(|own| &mut own.totals).filter(|_| study.holds_values);
        scores.flatten().for_each(|total| *total = total.round());
        let mut sums = with_whole_tissue(sums);
        for slices in &self.comparison.straddled_batches {
            let of_groups = sums.iter_mut().zip(with_whole_tissue(of_slices(slices)?));
            of_groups.for_each(|(all, mut own)| all.batches.push((slices.clone(), own.totals.remove(0))));
        }
        Ok(Summed { features, coverage, sums })
    }

    /// METHOD: gene scores have the same total in every spot. They are scaled to the number of genes that the spot has,
    /// so that a deep spot weighs more, and their sums vary about as counts do.
    fn add_slice(&self, member: &Member, holds_values: bool, is_common: &[bool], sums: &mut [Sums]) -> Result<()> {
        member.visit(|rows, block| {
            ensure!(
                !holds_values || block.values.iter().all(|&value| (0.0..f32::INFINITY).contains(&value)),
                "it has values below zero, as adjusted values do; give counts or gene scores"
            );
            for (own, &row) in rows.iter().enumerate() {
                let (Sums { spots, depths, totals, .. }, (features, values)) =
                    (&mut sums[self.place(row)], block.row(own));
                let scale = if holds_values { features.len() as f64 / block.row_total(own).max(1e-30) } else { 1.0 };
                let (totals, mut depth) = (&mut totals[0], 0.0);
                for (&feature, &value) in features.iter().zip(values) {
                    totals[feature as usize] += scale * f64::from(value);
                    depth += if is_common[feature as usize] { f64::from(value) } else { 0.0 };
                }
                spots[member.slice] += 1;
                depths[member.slice] += scale * depth;
            }
            Ok(())
        })
    }

    pub fn sum_deviations(&self, path: &Path, motifs: usize) -> Result<Vec<Sums>> {
        let (replicates, mut of_slice) = (&self.comparison.replicates, vec![None; self.spots.samples.len()]);
        for (number, replicate) in replicates.iter().enumerate() {
            replicate.slices.iter().for_each(|&slice| of_slice[slice] = Some(number));
        }
        let mut sums = self.blank(replicates.len(), motifs);
        visit_deviations(path, self.spots, motifs, |row, deviations| {
            let (slice, own) = (self.spots.slice[row] as usize, &mut sums[self.place(row)]);
            if let Some(replicate) = of_slice[slice] {
                own.spots[slice] += 1;
                own.totals[replicate].iter_mut().zip(deviations).for_each(|(total, &own)| *total += f64::from(own));
            }
        })?;
        Ok(with_whole_tissue(sums))
    }
}

fn with_whole_tissue(mut sums: Vec<Sums>) -> Vec<Sums> {
    if let Some((whole, groups)) = sums.split_first_mut() {
        groups.iter().for_each(|group| whole.add(group));
    }
    sums
}
