//! What is compared, for counts and for values.

use std::ops::Range;

use rayon::prelude::*;

use super::Scale;
use super::contrast::{Contrast, Spot};
use super::ranks::RankSums;
use super::shares::ShareSums;
use crate::core::{Csr, Modality};
use crate::methods::reduction::{PeakRules, Stacked, Transform, weigh_peaks};

/// A gene is tested if it has enough spots to reach this p, after Bonferroni's adjustment.
const REACHABLE_P: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Design {
    pub groups: usize,
    /// Whether spots are compared only within their slice. The test of ranks pools them.
    pub is_stratified: bool,
    /// Whether the test is Scanpy's, of ranks, and not ours, of shares.
    pub by_ranks: bool,
    /// A peak must be open in this share of the spots.
    pub min_share: f64,
}

/// One slice's matrix, and the group of each of its rows.
pub type Grouped<T> = (Csr<T>, Vec<Option<u32>>);

/// Spots that are compared with each other, and the features that each of their slices measured.
type Stratum<'a, T> = (Vec<Spot<'a, T>>, &'a [&'a [bool]]);

enum Sums {
    Shares(ShareSums),
    Ranks(RankSums),
}

/// The test of every feature, which takes the slices in one batch or several.
pub struct Trial {
    design: Design,
    modality: Modality,
    sums: Sums,
    is_tested: Vec<bool>,
    /// For the test of shares: the spots in which each gene is not zero, and those of each group.
    detections: Vec<usize>,
    sizes: Vec<usize>,
    pub scale: Scale,
}

impl Trial {
    pub fn new(design: Design, modality: Modality, features: usize) -> Self {
        let sums = match design.by_ranks {
            true => Sums::Ranks(RankSums::new(features, design.groups)),
            false => Sums::Shares(ShareSums::new(features, design.groups)),
        };
        let (detections, sizes) = (vec![0; features], vec![0; design.groups]);
        Self { design, modality, sums, is_tested: vec![false; features], detections, sizes, scale: Scale::Plain }
    }

    /// Whether the slices may come one at a time, and give the result that they would together.
    pub fn takes_single_slices(&self) -> bool {
        takes_single_slices(self.design.is_stratified, self.design.min_share, self.modality)
    }

    /// `measured` says for each slice which features it measured.
    pub fn add_counts(&mut self, mut slices: Vec<Grouped<u32>>, measured: &[&[bool]]) {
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
        let spot_total = transform.formula.scale;
        let total = |counts: &[u32]| counts.iter().copied().map(u64::from).sum::<u64>() as f32;
        for (mut spots, measured) in self.strata(&slices, measured, total) {
            self.tally(&spots, true);
            match &mut self.sums {
                Sums::Shares(sums) => {
                    spots.iter_mut().for_each(|spot| spot.total /= spot_total);
                    sums.add(&spots, measured, 0..features, |_| 1.0);
                }
                // Shares are ranked, not their logarithms: one division rounds equal ratios alike, and keeps others apart.
                Sums::Ranks(sums) => {
                    self.scale = Scale::Logged;
                    let logged = |column: usize, share: f32| {
                        transform.place_of(column).map_or(0.0, |place| transform.value(place, share, spot_total))
                    };
                    sums.add(spots, measured, 0..features, |count| count as f32, logged);
                }
            }
        }
    }

    /// Values are taken as they are. The matrices hold only the `columns`.
    pub fn add_values(&mut self, slices: &[Grouped<f32>], measured: &[&[bool]], columns: Range<usize>) {
        self.is_tested.fill(true);
        if slices.iter().any(|(matrix, _)| matrix.values.iter().any(|&value| value < 0.0)) {
            self.scale = Scale::Signed;
        }
        for (spots, measured) in self.strata(slices, measured, |_| 1.0) {
            self.tally(&spots, columns.start == 0);
            match &mut self.sums {
                // Scores do not say how deep their spot is, but a shallow spot's are fewer and larger.
                Sums::Shares(sums) => sums.add(&spots, measured, columns.clone(), |values| {
                    values.iter().map(|value| f64::from(value.abs())).sum::<f64>() / values.len() as f64
                }),
                Sums::Ranks(sums) => sums.add(spots, measured, columns.clone(), |value| value, |_, value| value),
            }
        }
    }

    fn tally<T>(&mut self, spots: &[Spot<'_, T>], are_new: bool) {
        for spot in spots.iter().filter(|_| !self.design.by_ranks && self.modality == Modality::Genes) {
            self.sizes[spot.group as usize] += usize::from(are_new);
            spot.columns.iter().for_each(|&column| self.detections[column as usize] += 1);
        }
    }

    /// A gene in fewer spots could be no marker, even if all of them lay in the smallest group (Tarone 1990).
    /// It would only swell the universe of terms. If no gene has enough, all are tested.
    fn fewest_detections(&self) -> usize {
        let Some(&smallest) = self.sizes.iter().filter(|&&size| size > 0).min() else { return 0 };
        let (spots, genes) = (self.sizes.iter().sum::<usize>(), self.detections.iter().filter(|&&own| own > 0).count());
        let fewest = ((genes as f64 / REACHABLE_P).ln() / (spots as f64 / smallest as f64).ln()).ceil() as usize;
        if self.detections.iter().any(|&own| own >= fewest) { fewest } else { 0 }
    }

    fn strata<'a, T: Copy>(
        &self,
        slices: &'a [Grouped<T>],
        measured: &'a [&'a [bool]],
        total: impl Fn(&[T]) -> f32,
    ) -> Vec<Stratum<'a, T>> {
        let (total, is_stratified) = (&total, self.design.is_stratified);
        let by_slice = slices.iter().zip(0..).map(|((matrix, groups), slice)| {
            let slice = if is_stratified { 0 } else { slice };
            groups.iter().enumerate().filter_map(move |(row, &group)| {
                let (columns, values) = matrix.row(row);
                Some(Spot { columns, values, total: total(values), group: group?, slice })
            })
        });
        if is_stratified {
            by_slice.map(Iterator::collect).zip(measured.chunks(1)).collect()
        } else {
            vec![(by_slice.flatten().collect(), measured)]
        }
    }

    /// The features that were tested, and for each of them a contrast per group.
    pub fn finish(&self) -> (Vec<usize>, Vec<Contrast>) {
        let fewest = self.fewest_detections();
        let is_tested = |&column: &usize| self.is_tested[column] && self.detections[column] >= fewest;
        let columns: Vec<usize> = (0..self.is_tested.len()).filter(is_tested).collect();
        let contrasts = match &self.sums {
            Sums::Shares(sums) => columns.par_iter().flat_map_iter(|&column| sums.contrasts(column)).collect(),
            Sums::Ranks(sums) => columns.iter().flat_map(|&column| sums.contrasts(column)).copied().collect(),
        };
        (columns, contrasts)
    }
}

/// A least share of peaks is of all slices' spots, so it needs them together.
pub fn takes_single_slices(is_stratified: bool, min_share: f64, modality: Modality) -> bool {
    is_stratified && (min_share == 0.0 || modality == Modality::Genes)
}
