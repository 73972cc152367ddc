//! Names and places for simulated features, and fragments that give simulated counts back.

use rand::RngExt;

use super::Purpose;
use crate::core::{Feature, Interval};

const CONTIGS: usize = 5;
/// Each peak has a stretch of this many bases, in the middle of which it lies.
pub(super) const STRETCH: u64 = 5000;
const PEAK: [u64; 2] = [2000, 2500];
/// A slice's own peaks reach up to this much further on each side.
const EDGE_JITTER: u64 = 40;
const FRAGMENT_LENGTHS: std::ops::Range<u64> = 40..300;
/// Fragments between peaks, for each one in a peak.
const BACKGROUND: f64 = 0.3;

/// A 16-base barcode that is different for every number.
pub fn barcode(number: usize) -> String {
    let bits = (number as u32).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    (0..16).map(|base| ['A', 'C', 'G', 'T'][(bits >> (2 * base) & 3) as usize]).chain("-1".chars()).collect()
}

pub struct ToyGenome {
    pub features: usize,
    pub seed: u64,
}

impl ToyGenome {
    /// A feature's contig, from 1, and the start of its stretch.
    fn place(&self, feature: usize) -> (usize, u64) {
        let per_contig = self.features.div_ceil(CONTIGS);
        (1 + feature / per_contig, (feature % per_contig) as u64 * STRETCH)
    }

    pub(super) fn peak(&self, feature: usize, [before, after]: [u64; 2]) -> Interval {
        let (contig, origin) = self.place(feature);
        Interval { contig: format!("chr{contig}"), start: origin + PEAK[0] - before, end: origin + PEAK[1] + after }
    }

    pub fn peaks(&self) -> Vec<Feature> {
        (0..self.features).map(|feature| Feature::peak(self.peak(feature, [0, 0]))).collect()
    }

    pub fn genes(&self) -> Vec<Feature> {
        (1..=self.features)
            .map(|number| format!("Gene{number}"))
            .map(|name| Feature::gene(name.clone(), name))
            .collect()
    }

    /// The peaks as if they had been called in this slice alone.
    pub fn called_peaks(&self, slice: usize) -> Vec<Interval> {
        let random = &mut Purpose::Peaks.stream(self.seed, slice, 0);
        (0..self.features)
            .map(|feature| self.peak(feature, [(); 2].map(|()| random.random_range(0..=EDGE_JITTER))))
            .collect()
    }

    /// A spot's fragments as (contig number, start, end), sorted: one inside the peak for each count, and some between peaks.
    pub fn fragments(
        &self,
        slice: usize,
        spot: usize,
        counts: impl Iterator<Item = (usize, u32)>,
    ) -> Vec<(usize, u64, u64)> {
        let random = &mut Purpose::Fragments.stream(self.seed, slice, spot);
        let mut fragments = Vec::new();
        for feature in counts.flat_map(|(feature, count)| std::iter::repeat_n(feature, count as usize)) {
            let stray = random
                .random_bool(BACKGROUND)
                .then(|| (random.random_range(0..self.features), [0, PEAK[0] - 2 * EDGE_JITTER]));
            for (feature, [first, last]) in [(feature, PEAK)].into_iter().chain(stray) {
                let ((contig, origin), length) = (self.place(feature), random.random_range(FRAGMENT_LENGTHS));
                let start = origin + random.random_range(first..last - length);
                fragments.push((contig, start, start + length));
            }
        }
        fragments.sort_unstable();
        fragments
    }
}
