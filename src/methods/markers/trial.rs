//! What is ranked and averaged, for counts and for values.

use std::ops::Range;

use super::Scale;
use super::ranks::{Contrast, RankSums, Spot, Stratum};
use crate::core::{Csr, Modality};
use crate::methods::reduction::{PeakRules, Stacked, Transform, weigh_peaks};

#[derive(Clone, Copy)]
pub struct Design {
    pub groups: usize,
    /// Whether spots are compared only within their slice, and for counts within their level of depth.
    pub is_stratified: bool,
    pub allow_for_ties: bool,
    /// A peak must be open in this share of the spots.
    pub min_share: f64,
}

/// One slice's matrix, and the group of each of its rows.
pub type Grouped<T> = (Csr<T>, Vec<Option<u32>>);

/// The test of every feature, which takes the slices in one batch or several.
pub struct Trial {
    design: Design,
    modality: Modality,
    sums: RankSums,
    is_tested: Vec<bool>,
    pub scale: Scale,
}

impl Trial {
    pub fn new(design: Design, modality: Modality, features: usize) -> Self {
        let sums = RankSums::new(features, design.groups, design.allow_for_ties);
        Self { design, modality, sums, is_tested: vec![false; features], scale: Scale::Plain }
    }

    /// Whether the slices may come one at a time, and give the result that they would together.
    pub fn takes_single_slices(&self) -> bool {
        takes_single_slices(self.design.is_stratified, self.design.min_share, self.modality)
    }

    /// Shares are ranked, not their logarithms: one division rounds equal ratios alike, and keeps others apart.
    pub fn add_counts(&mut self, mut slices: Vec<Grouped<u32>>) {
        let features = self.is_tested.len();
        let counts = Stacked::new(features, slices.iter().map(|(counts, _)| counts));
        let transform = match self.modality {
            Modality::Peaks => {
                weigh_peaks(&counts, &PeakRules { min_share: self.design.min_share, ..PeakRules::PLAIN })
            }
            Modality::Genes => Transform::of_genes(features, (0..features).collect(), PeakRules::PLAIN.scale),
        };
        transform.columns.iter().for_each(|&column| self.is_tested[column] = true);
        if self.design.min_share > 0.0 && self.modality == Modality::Peaks {
            let kept = |column: usize| transform.place_of(column).map(|_| column as u32);
            slices = slices.into_iter().map(|(counts, groups)| (counts.regrouped(features, kept), groups)).collect();
        }
        // A mean of logarithms rises with depth, and a mean of shares does not.
        self.scale = if self.design.allow_for_ties { Scale::Plain } else { Scale::Logged };
        let (scale, spot_total) = (self.scale, transform.formula.scale);
        let averaged = |column: usize, share: f32| match scale {
            Scale::Logged => transform.place_of(column).map_or(0.0, |place| transform.value(place, share, spot_total)),
            _ => share * spot_total,
        };
        let total = |counts: &[u32]| counts.iter().copied().map(u64::from).sum::<u64>() as f32;
        for spots in self.strata(&slices, total) {
            self.sums.add(&Stratum::new(spots, self.design.is_stratified), 0..features, |count| count as f32, averaged);
        }
    }

    /// Values are taken as they are. The matrices hold only the `columns`.
    pub fn add_values(&mut self, slices: &[Grouped<f32>], columns: Range<usize>) {
        self.is_tested.fill(true);
        if slices.iter().any(|(matrix, _)| matrix.values.iter().any(|&value| value < 0.0)) {
            self.scale = Scale::Signed;
        }
        for spots in self.strata(slices, |_| 1.0) {
            self.sums.add(&Stratum::new(spots, false), columns.clone(), |value| value, |_, value| value);
        }
    }

    fn strata<'a, T: Copy>(&self, slices: &'a [Grouped<T>], total: impl Fn(&[T]) -> f32) -> Vec<Vec<Spot<'a, T>>> {
        let total = &total;
        let by_slice = slices.iter().map(|(matrix, groups)| {
            groups.iter().enumerate().filter_map(move |(row, &group)| {
                let (columns, values) = matrix.row(row);
                Some(Spot { columns, values, total: total(values), group: group? })
            })
        });
        if self.design.is_stratified {
            by_slice.map(Iterator::collect).collect()
        } else {
            vec![by_slice.flatten().collect()]
        }
    }

    /// The features that were tested, and for each of them a contrast per group.
    pub fn finish(&self) -> (Vec<usize>, Vec<Contrast>) {
        let columns: Vec<usize> = (0..self.is_tested.len()).filter(|&column| self.is_tested[column]).collect();
        let contrasts = self.sums.contrasts(&columns);
        (columns, contrasts)
    }
}

/// A least share of peaks is of all slices' spots, so it needs them together.
pub fn takes_single_slices(is_stratified: bool, min_share: f64, modality: Modality) -> bool {
    is_stratified && (min_share == 0.0 || modality == Modality::Genes)
}
