//! Carries intervals to another genome through a chain file's alignments, as UCSC's liftOver does.

use super::counting::PeakIndex;
use crate::core::{Chain, Interval};

pub struct Lifter<'a> {
    chains: &'a [Chain],
    index: PeakIndex<'a>,
}

impl<'a> Lifter<'a> {
    pub fn new(chains: &'a [Chain]) -> Self {
        Self { chains, index: PeakIndex::of(chains.iter().map(|chain| chain.source.parts())) }
    }

    /// From the first to the last aligned base, if exactly one chain aligns `min_match` of the interval.
    pub fn lift(&self, interval: &Interval, min_match: f64) -> Option<Interval> {
        let mut lifted = self.index.under(interval).filter_map(|found| {
            let chain = &self.chains[found.column as usize];
            let first = chain.blocks.partition_point(|[source, _, length]| source + length <= interval.start);
            let blocks = chain.blocks[first..].iter().take_while(|[source, ..]| *source < interval.end);
            let pieces = blocks.map(|&[source, target, length]| {
                [interval.start.max(source), interval.end.min(source + length)].map(|at| target + at - source)
            });
            let pieces: Vec<[u64; 2]> = pieces.collect();
            let (start, end) = (pieces.first()?[0], pieces.last()?[1]);
            let aligned: u64 = pieces.iter().map(|[start, end]| end - start).sum();
            let (start, end) = chain.reversed_within.map_or((start, end), |size| (size - end, size - start));
            (aligned as f64 >= min_match * interval.width() as f64).then(|| Interval {
                contig: chain.target_contig.clone(),
                start,
                end,
            })
        });
        lifted.next().filter(|_| lifted.next().is_none())
    }
}
