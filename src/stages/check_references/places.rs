//! The reference files that hold places in a genome, each against the peaks.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::{CheckReferences, Doubts, Reference};
use crate::core::{Feature, Gene, Interval, contig_key, examples};
use crate::formats::tables::slice;
use crate::formats::{bed, chain, variants};
use crate::methods::evidence::Strength::{Conclusive, Suggestive};
use crate::methods::evidence::{ContigEnds, Islands, starts_on_peaks};
use crate::methods::liftover::Lifter;
use crate::stages::genome::{OVERHANG, visit_contigs};

/// A large genome's first chromosomes tell as much as all would, in a tenth of the time.
pub const JUDGED_BASES: usize = 1 << 28;
const REMEDY: &str = "give the file for the genome and build that the reads were mapped to";

pub struct Peaks<'a> {
    features: &'a [Feature],
    intervals: Vec<&'a Interval>,
    ends: ContigEnds,
    /// Of the contigs that have been read from the genome.
    lengths: ContigEnds,
}

impl<'a> Peaks<'a> {
    pub fn new(features: &'a [Feature]) -> Self {
        let intervals: Vec<&Interval> = features.iter().filter_map(|peak| peak.interval.as_ref()).collect();
        Self {
            features,
            ends: ContigEnds::of_intervals(intervals.iter().copied()),
            intervals,
            lengths: ContigEnds::default(),
        }
    }

    pub fn check(mut self, files: &CheckReferences, genes: &[Gene], doubts: &mut Doubts) -> Result<()> {
        if let Some(path) = &files.genome {
            self.check_genome(path, doubts)?;
        }
        if let Some(path) = &files.gtf {
            self.check_starts(path, genes, &files.counts[0], doubts)?;
            self.check_contigs(("gtf", path), &ContigEnds::of_intervals(genes.iter().map(|gene| &gene.body)), doubts)?;
        }
        if let Some(path) = &files.blacklist {
            self.check_contigs(("blacklist", path), &ContigEnds::of_intervals(&bed::read(path)?), doubts)?;
        }
        if let Some(path) = &files.chain {
            (self.ends, self.lengths) = (self.lifted(path, doubts)?, ContigEnds::default());
        }
        if let Some(path) = files.bim.first() {
            let snps: Vec<_> = files.bim.par_iter().map(|path| variants::read_bim(path)).collect::<Result<_>>()?;
            let has_contig = |name: &str| self.ends.contigs().any(|own| own == contig_key(name));
            let by_contig = snps.iter().flat_map(|own| own.chunk_by(|a, b| a.chromosome == b.chromosome));
            let places = by_contig.flat_map(|same| {
                let contig = same[0].contig(has_contig);
                same.iter().map(move |snp| (contig, snp.position))
            });
            self.check_contigs(("bim", path), &ContigEnds::of(places), doubts)?;
        }
        Ok(())
    }

    fn check_genome(&mut self, path: &Path, doubts: &mut Doubts) -> Result<()> {
        let (mut islands, mut lengths, mut read) = (Islands::default(), Vec::new(), 0);
        visit_contigs(path, self.features, |contig, bases, peaks| {
            peaks.iter().for_each(|(_, peak)| islands.add(bases, peak));
            lengths.push((contig.to_owned(), bases.len() as u64));
            read += if peaks.is_empty() { 0 } else { bases.len() };
            if read < JUDGED_BASES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        self.lengths = ContigEnds::of(lengths.iter().map(|(contig, length)| (contig.as_str(), *length)));
        if let Some(share) = islands.share_in_gaps() {
            let finding =
                format!("has only N under {:.0}% of the peaks, as if it were another build or masked", 100.0 * share);
            doubts.add(("genome", path), Conclusive, format!("{finding}; {REMEDY}"))?;
        } else if islands.are_missed() {
            let finding =
                format!("is no richer in CpG under the peaks than beside them, as if it were another build; {REMEDY}");
            doubts.add(("genome", path), Suggestive, finding)?;
        }
        Ok(())
    }

    fn check_starts(&self, path: &Path, genes: &[Gene], counts: &Path, doubts: &mut Doubts) -> Result<()> {
        let mut totals = vec![0.0; self.features.len()];
        slice::visit_counts(counts, totals.len(), |block| {
            block
                .indices
                .iter()
                .zip(&block.values)
                .for_each(|(&peak, &count)| totals[peak as usize] += f64::from(count));
        })?;
        let Some((ratio, strength)) = starts_on_peaks(genes, &self.intervals, &totals) else { return Ok(()) };
        let finding = format!(
            "seems to be of another build or species: its transcription starts (TSS) lie on peaks {ratio:.1} times as often as the \
             places near them, where open chromatin gives about 10; {REMEDY}"
        );
        doubts.add(("gtf", path), strength, finding)
    }

    fn check_contigs(&self, file: Reference<'_>, own: &ContigEnds, doubts: &mut Doubts) -> Result<()> {
        let past = own.past(&self.ends);
        // Either side may rightly cover only some of the other's contigs, but not both.
        let (strength, finding) = if own.share_on(&self.ends).max(self.ends.share_on(own)) < 0.5 {
            let [own, peaks] = [own, &self.ends].map(|side| examples(side.contigs()));
            (Conclusive, format!("has contigs ({own}) that mostly match none of the peaks' ({peaks})"))
        } else if let Some((contig, [end, length])) = own.beyond(&self.lengths, OVERHANG) {
            (Conclusive, format!("reaches base {end} of contig {contig:?}, which has {length} in the genome"))
        } else if !past.is_empty() {
            (
                Suggestive,
                format!("reaches far past the last peak on {}, as if it were of another species", examples(past)),
            )
        } else {
            return Ok(());
        };
        doubts.add(file, strength, format!("{finding}; {REMEDY}"))
    }

    /// Where the peaks lie in the other genome.
    fn lifted(&self, path: &Path, doubts: &mut Doubts) -> Result<ContigEnds> {
        let chains = chain::read(path)?;
        let lengths = ContigEnds::of(chains.iter().map(|chain| (chain.source.contig.as_str(), chain.source_length)));
        let starts = ContigEnds::of(self.intervals.iter().map(|peak| (peak.contig.as_str(), peak.start)));
        let lifter = Lifter::new(&chains);
        let lifted: Vec<Interval> = self.intervals.par_iter().filter_map(|peak| lifter.lift(peak, 0.0)).collect();
        let fault = match starts.beyond(&lengths, 0) {
            Some((contig, [start, length])) => {
                Some(format!("gives contig {contig:?} {length} bases, but a peak starts at {start}"))
            }
            None => lifted.is_empty().then(|| "lifts none of the peaks".to_owned()),
        };
        if let Some(fault) = fault {
            doubts.add(
                ("chain", path),
                Conclusive,
                format!("{fault}; give a chain from the peaks' genome, not to it"),
            )?;
        }
        Ok(ContigEnds::of_intervals(&lifted))
    }
}
