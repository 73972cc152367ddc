//! Counts fragments that arrive in any order, on any thread.
//!
//! Memory is four bytes per count in a peak, whatever the size of the file.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::Serialize;

use super::peak_index::{ContigPeaks, PeakIndex};
use crate::core::{BarcodeIndex, CountRule, Csr, Gene, Interval, is_mitochondrion};
use crate::methods::quality::{FragmentTally, NUCLEOSOME, TSS_CENTRE, TSS_FLANK};

const HITS_PER_BATCH: usize = 1 << 16;
const EXAMPLES_KEPT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// One if either end of a fragment lies in the peak
    Paired,
    /// One for each end that lies in the peak (cut sites)
    Insertion,
    /// One if the fragment shares a base with the peak
    Overlap,
}

impl From<Rule> for CountRule {
    fn from(rule: Rule) -> Self {
        match rule {
            Rule::Paired => Self::Paired,
            Rule::Insertion => Self::Insertion,
            Rule::Overlap => Self::Overlap,
        }
    }
}

/// Where the fragments went.
#[derive(Debug, Default)]
pub struct Tally {
    pub fragments: u64,
    pub per_spot: Vec<FragmentTally>,
    /// Of the fragments in spots, those on contigs that have no peak.
    pub on_other_contigs: u64,
    pub other_barcodes: BTreeSet<String>,
    pub other_contigs: BTreeSet<String>,
    /// A barcode such as `ACGT-2` whose stem is a spot's whole barcode.
    pub ambiguous_barcode: Option<String>,
}

impl Tally {
    pub fn in_spots(&self) -> u64 {
        self.per_spot.iter().map(|spot| u64::from(spot.fragments)).sum()
    }

    pub fn spots_seen(&self) -> usize {
        self.per_spot.iter().filter(|spot| spot.fragments > 0).count()
    }

    /// Nothing, if the mitochondrion's fragments were taken out beforehand.
    pub fn mitochondrial_shares(&self) -> Option<Vec<Option<f64>>> {
        let shares = || self.per_spot.iter().map(FragmentTally::mitochondrial_share).collect();
        self.per_spot.iter().any(|spot| spot.mitochondrial > 0).then(shares)
    }

    pub fn in_peaks(&self) -> u64 {
        self.per_spot.iter().map(|spot| u64::from(spot.in_peaks)).sum()
    }
}

/// Each distinct transcription start, with its flanks.
pub fn start_windows(genes: &[Gene]) -> Vec<Interval> {
    let site = |gene: &Gene| Interval { start: gene.start_site(), end: gene.start_site() + 1, ..gene.body.clone() };
    genes.iter().map(|gene| site(gene).widened(TSS_FLANK[1])).collect::<BTreeSet<_>>().into_iter().collect()
}

/// One thread's part of the work.
pub struct ThreadTally<'a> {
    tally: Tally,
    /// The previous fragment's contig, which is usually the next one's too.
    contig: Vec<u8>,
    is_mitochondrion: bool,
    peaks: Option<&'a ContigPeaks>,
    starts: Option<&'a ContigPeaks>,
    /// (spot, column shifted left by one, with the low bit set for a count of two)
    hits: Vec<(u32, u32)>,
}

pub struct FragmentCounter<'a> {
    rule: Rule,
    peaks: PeakIndex<'a>,
    /// Each transcription start with its flanks.
    starts: PeakIndex<'a>,
    barcodes: &'a [String],
    spots: BarcodeIndex,
    hits_by_spot: Mutex<Vec<Vec<u32>>>,
}

impl<'a> FragmentCounter<'a> {
    /// `starts` come from [`start_windows`].
    pub fn new(peaks: PeakIndex<'a>, barcodes: &'a [String], rule: Rule, starts: &'a [Interval]) -> Self {
        Self {
            rule,
            peaks,
            starts: PeakIndex::of(starts.iter().map(Interval::parts)),
            barcodes,
            spots: BarcodeIndex::new(barcodes),
            hits_by_spot: Mutex::new(vec![Vec::new(); barcodes.len()]),
        }
    }

    pub fn thread_tally(&self) -> ThreadTally<'_> {
        let tally = Tally { per_spot: vec![FragmentTally::default(); self.barcodes.len()], ..Tally::default() };
        ThreadTally { tally, contig: Vec::new(), is_mitochondrion: false, peaks: None, starts: None, hits: Vec::new() }
    }

    #[inline(always)]
    pub fn add<'s>(&'s self, thread: &mut ThreadTally<'s>, contig: &[u8], [start, end]: [u64; 2], barcode: &[u8]) {
        thread.tally.fragments += 1;
        let Some(spot) = self.spots.find(barcode) else {
            return self.note_other_barcode(&mut thread.tally, barcode);
        };
        // Contig names are a few bytes long, for which a loop beats a call to memcmp.
        if contig.len() != thread.contig.len() || contig.iter().zip(&thread.contig).any(|(new, old)| new != old) {
            self.change_contig(thread, contig);
        }
        let own = &mut thread.tally.per_spot[spot as usize];
        own.fragments += 1;
        own.mitochondrial += u32::from(thread.is_mitochondrion);
        own.by_length[0] += u32::from(end - start < NUCLEOSOME);
        own.by_length[1] += u32::from((NUCLEOSOME..=2 * NUCLEOSOME).contains(&(end - start)));
        if let Some(starts) = thread.starts {
            for site in [start, end - 1] {
                for distance in
                    starts.overlapping(site, site + 1).map(|window| site.abs_diff(window.end - 1 - TSS_FLANK[1]))
                {
                    own.near_starts[0] += u32::from(distance <= TSS_CENTRE);
                    own.near_starts[1] += u32::from(distance >= TSS_FLANK[0]);
                }
            }
        }
        let Some(peaks) = thread.peaks else {
            thread.tally.on_other_contigs += 1;
            return;
        };
        let hits_before = thread.hits.len();
        for peak in peaks.overlapping(start, end) {
            // METHOD: the right-hand insertion is at end - 1, as in ArchR and SnapATAC2.
            let ends_inside = u32::from(start >= peak.start) + u32::from(end <= peak.end);
            if ends_inside > 0 || self.rule == Rule::Overlap {
                thread
                    .hits
                    .push((spot, peak.column << 1 | u32::from(self.rule == Rule::Insertion && ends_inside == 2)));
            }
        }
        own.in_peaks += u32::from(thread.hits.len() > hits_before);
        if thread.hits.len() >= HITS_PER_BATCH {
            self.file_hits(&mut thread.hits);
        }
    }

    fn note_other_barcode(&self, tally: &mut Tally, barcode: &[u8]) {
        if tally.other_barcodes.len() < EXAMPLES_KEPT {
            tally.other_barcodes.insert(String::from_utf8_lossy(barcode).into_owned());
        }
        if let [stem @ .., b'-', b'2'..=b'9'] = barcode
            && tally.ambiguous_barcode.is_none()
            && self.spots.find(stem).is_some_and(|spot| self.barcodes[spot as usize].as_bytes() == stem)
        {
            tally.ambiguous_barcode = Some(String::from_utf8_lossy(barcode).into_owned());
        }
    }

    fn change_contig<'s>(&'s self, thread: &mut ThreadTally<'s>, contig: &[u8]) {
        let name = String::from_utf8_lossy(contig);
        contig.clone_into(&mut thread.contig);
        thread.is_mitochondrion = is_mitochondrion(&name);
        (thread.peaks, thread.starts) = (self.peaks.contig(&name), self.starts.contig(&name));
        if thread.peaks.is_none() && thread.tally.other_contigs.len() < EXAMPLES_KEPT {
            thread.tally.other_contigs.insert(name.into_owned());
        }
    }

    fn file_hits(&self, hits: &mut Vec<(u32, u32)>) {
        let mut hits_by_spot = self.hits_by_spot.lock().expect("no thread panics while it holds the lock");
        for (spot, hit) in hits.drain(..) {
            hits_by_spot[spot as usize].push(hit);
        }
    }

    /// The counts, and the sum of all threads' tallies.
    pub fn finish(&self, threads: Vec<ThreadTally<'_>>) -> (Csr<u32>, Tally) {
        let mut total = self.thread_tally().tally;
        for ThreadTally { tally, mut hits, .. } in threads {
            self.file_hits(&mut hits);
            total.fragments += tally.fragments;
            total.on_other_contigs += tally.on_other_contigs;
            total.per_spot.iter_mut().zip(tally.per_spot).for_each(|(total, own)| total.add(&own));
            total.other_barcodes.extend(tally.other_barcodes);
            total.other_contigs.extend(tally.other_contigs);
            total.ambiguous_barcode = total.ambiguous_barcode.or(tally.ambiguous_barcode);
        }
        let counts = Csr::accumulate(self.barcodes.len(), self.peaks.columns, |spot, sums| {
            // Taken, so that the hits are freed as the matrix grows.
            let hits =
                std::mem::take(&mut self.hits_by_spot.lock().expect("no thread panics while it holds the lock")[spot]);
            hits.iter().for_each(|hit| sums.add((hit >> 1) as usize, 1 + (hit & 1)));
        });
        (counts, total)
    }
}
