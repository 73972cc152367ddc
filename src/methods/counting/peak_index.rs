//! Finds the peaks under an interval in constant time. Peaks may overlap and come in any order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::core::{Feature, Interval, contig_key};

pub struct PeakIndex<'a> {
    contigs: FxHashMap<&'a str, ContigPeaks>,
    pub columns: usize,
}

#[derive(Clone, Copy)]
pub struct Peak {
    pub start: u64,
    pub end: u64,
    pub column: u32,
}

pub struct ContigPeaks {
    /// Sorted by start.
    peaks: Vec<Peak>,
    /// For each bin of 2^`shift` bases, the first peak that ends after the bin's start.
    first_peak: Vec<u32>,
    shift: u32,
}

impl<'a> PeakIndex<'a> {
    /// All the features must be peaks.
    pub fn new(features: &'a [Feature]) -> Self {
        Self::of(features.iter().filter_map(|feature| feature.interval.as_ref()).map(Interval::parts))
    }

    /// Each interval's `column` is its place in the list.
    pub fn of(intervals: impl Iterator<Item = (&'a str, Range<u64>)>) -> Self {
        let (mut by_contig, mut columns) = (FxHashMap::<&str, Vec<Peak>>::default(), 0);
        for (contig, Range { start, end }) in intervals {
            by_contig.entry(contig_key(contig)).or_default().push(Peak { start, end, column: columns as u32 });
            columns += 1;
        }
        Self {
            contigs: by_contig.into_iter().map(|(contig, peaks)| (contig, ContigPeaks::new(peaks))).collect(),
            columns,
        }
    }

    /// The peaks that share a base with an interval.
    pub fn under(&self, interval: &Interval) -> impl Iterator<Item = &Peak> {
        self.contig(&interval.contig).into_iter().flat_map(|peaks| peaks.overlapping(interval.start, interval.end))
    }

    pub fn contig(&self, name: &str) -> Option<&ContigPeaks> {
        self.contigs.get(contig_key(name))
    }
}

impl ContigPeaks {
    fn new(mut peaks: Vec<Peak>) -> Self {
        const BINS_PER_PEAK: u64 = 4;
        peaks.sort_by_key(|peak| peak.start);
        let length = peaks.iter().map(|peak| peak.end).max().unwrap_or(0);
        let shift = (length / (BINS_PER_PEAK * peaks.len() as u64)).max(1).ilog2();
        let mut first_peak = Vec::new();
        for (peak, number) in peaks.iter().zip(0..) {
            let bins_reached = ((peak.end - 1) >> shift) as usize + 1;
            first_peak.resize(first_peak.len().max(bins_reached), number);
        }
        Self { peaks, first_peak, shift }
    }

    /// The peaks that share a base with `start..end`.
    #[inline(always)]
    pub fn overlapping(&self, start: u64, end: u64) -> impl Iterator<Item = &Peak> {
        let first =
            self.first_peak.get((start >> self.shift) as usize).map_or(self.peaks.len(), |&first| first as usize);
        self.peaks[first..].iter().take_while(move |peak| peak.start < end).filter(move |peak| peak.end > start)
    }
}
