//! Whether places in a genome fit the peaks. Under another build or species, they meet them only by chance.

use std::collections::BTreeMap;

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{SURE, Strength};
use crate::core::{Gene, Interval, contig_key};
use crate::methods::counting::PeakIndex;
use crate::numerics::random::stream;

/// By contig's key: how many places lie on it, and where the last one ends.
#[derive(Default)]
pub struct ContigEnds(BTreeMap<String, (usize, u64)>);

impl ContigEnds {
    pub fn of<'a>(ends: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        let mut contigs = BTreeMap::<&str, (usize, u64)>::new();
        for (contig, end) in ends {
            let (count, last) = contigs.entry(contig_key(contig)).or_default();
            (*count, *last) = (*count + 1, end.max(*last));
        }
        Self(contigs.into_iter().map(|(key, own)| (key.to_owned(), own)).collect())
    }

    pub fn of_intervals<'a>(intervals: impl IntoIterator<Item = &'a Interval>) -> Self {
        Self::of(intervals.into_iter().map(|own| (own.contig.as_str(), own.end)))
    }

    pub fn contigs(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// The share of its places that lie on contigs which the other has too.
    pub fn share_on(&self, other: &Self) -> f64 {
        let on = self.0.iter().filter(|(key, _)| other.0.contains_key(*key)).map(|(_, (count, _))| count);
        on.sum::<usize>() as f64 / self.0.values().map(|(count, _)| count).sum::<usize>() as f64
    }

    /// A contig on which it reaches over `slack` past the end of the other, with both ends.
    pub fn beyond(&self, lengths: &Self, slack: u64) -> Option<(&String, [u64; 2])> {
        let mut ends = self.0.iter().filter_map(|(key, &(_, end))| Some((key, [end, lengths.0.get(key)?.1])));
        ends.find(|(_, [end, length])| *end > length + slack)
    }

    /// The contigs on which it reaches well past the peaks, if there are several. So many peaks would come near the end.
    pub fn past(&self, peaks: &Self) -> Vec<&String> {
        const MANY_PEAKS: usize = 200;
        const SEVERAL: usize = 3;
        let is_past = |(key, (_, end)): &(&String, &(usize, u64))| {
            peaks.0.get(*key).is_some_and(|&(count, last)| count >= MANY_PEAKS && *end > last + last / 10)
        };
        Some(self.0.iter().filter(is_past).map(|(key, _)| key).collect::<Vec<_>>())
            .filter(|contigs| contigs.len() >= SEVERAL)
            .unwrap_or_default()
    }
}

/// The share of fragments, spread evenly over the peaks' contigs, that would have an end in a peak.
pub fn chance_in_peaks<'a>(peaks: impl Iterator<Item = &'a Interval> + Clone) -> f64 {
    const USUAL_FRAGMENT: u64 = 100;
    let covered: f64 = peaks.clone().map(|peak| (peak.width() + USUAL_FRAGMENT) as f64).sum();
    covered / ContigEnds::of_intervals(peaks).0.values().map(|&(_, end)| end as f64).sum::<f64>()
}

/// Fragments by contig and kilobase.
#[derive(Default)]
pub struct Clumping(FxHashMap<Box<[u8]>, FxHashMap<u64, u64>>);

impl Clumping {
    pub fn add(&mut self, contig: &[u8], start: u64) {
        *self.0.entry(contig.into()).or_default().entry(start / 1000).or_default() += 1;
    }

    /// Whether two fragments share a kilobase at least twice as often as they would if they lay evenly on their contig.
    pub fn is_clumped(parts: Vec<Self>) -> bool {
        let mut contigs = BTreeMap::<Box<[u8]>, BTreeMap<u64, u64>>::new();
        for (contig, bins) in parts.into_iter().flat_map(|part| part.0) {
            let all = contigs.entry(contig).or_default();
            bins.into_iter().for_each(|(bin, count)| *all.entry(bin).or_default() += count);
        }
        let pairs = |count: u64| count as f64 * (count - 1) as f64;
        let (mut found, mut expected) = (0.0, 0.0);
        for bins in contigs.values() {
            found += bins.values().copied().map(pairs).sum::<f64>();
            expected += pairs(bins.values().sum()) / bins.last_key_value().map_or(1, |(last, _)| last + 1) as f64;
        }
        found - SURE * (2.0 * found).sqrt() > 2.0 * expected
    }
}

/// If transcription starts lie on strong peaks hardly more often than other places near them do: how many times as often.
///
/// METHOD: promoters are the most open chromatin of every tissue, some ten times as often as their surroundings.
pub fn starts_on_peaks(genes: &[Gene], peaks: &[&Interval], totals: &[f64]) -> Option<(f64, Strength)> {
    const STRONG_PEAKS: usize = 20_000;
    const PROMOTER: u64 = 200;
    const LEAST_ENRICHMENT: f64 = 2.0;
    /// Each start is compared with this many places, at these distances.
    const DRAWS: usize = 8;
    const NEAR: std::ops::Range<u64> = 3_000..100_000;
    let mut order: Vec<usize> = (0..peaks.len()).filter(|&peak| totals[peak] > 0.0).collect();
    order.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let strong = PeakIndex::of(order.iter().take(STRONG_PEAKS).map(|&peak| peaks[peak].parts()));
    let (mut starts, mut on, mut by_chance, random) = (0.0, 0.0, 0.0, &mut stream(0, 0));
    for (gene, contig) in genes.iter().filter_map(|gene| Some((gene, strong.contig(&gene.body.contig)?))) {
        let is_on =
            |site: u64| f64::from(contig.overlapping(site.saturating_sub(PROMOTER), site + PROMOTER).next().is_some());
        let (site, mut away) = (gene.start_site(), || random.random_range(NEAR));
        let near = (0..DRAWS / 2).map(|_| is_on(site + away()) + is_on(site.abs_diff(away())));
        (starts, on, by_chance) = (starts + 1.0, on + is_on(site), by_chance + near.sum::<f64>() / DRAWS as f64);
    }
    // The bound is on the odds, which have room to rise also where peaks lie close together.
    let least = LEAST_ENRICHMENT * by_chance / (1.0 + (LEAST_ENRICHMENT - 1.0) * by_chance / starts);
    let shortfall = (least - on) / least.sqrt();
    let strength = if shortfall > 2.0 * SURE { Strength::Conclusive } else { Strength::Suggestive };
    (shortfall > SURE / 2.0).then_some((on / by_chance, strength))
}

/// How rich in CpG the peaks are, and the stretches beside them.
///
/// METHOD: a vertebrate's genome has lost most CpG, but for islands at its promoters, which lie under peaks.
#[derive(Default)]
pub struct Islands {
    /// Known bases, C or G, and CpG: in the peaks, and beside them.
    counts: [[u64; 3]; 2],
    peaks: usize,
    in_gaps: usize,
}

impl Islands {
    pub fn add(&mut self, bases: &[u8], peak: &Interval) {
        const BESIDE: usize = 5000;
        let (start, end) = (peak.start as usize, peak.end as usize);
        let stretches = [0, BESIDE].map(|shift| &bases[bases.len().min(start + shift)..bases.len().min(end + shift)]);
        let own = stretches.map(|bases| {
            let count = |wanted: &[u8]| bases.iter().filter(|base| wanted.contains(&base.to_ascii_uppercase())).count();
            let cpg = bases.windows(2).filter(|pair| pair.eq_ignore_ascii_case(b"CG")).count();
            [count(b"ACGT"), count(b"CG"), cpg].map(|count| count as u64)
        });
        self.counts.as_flattened_mut().iter_mut().zip(own.as_flattened()).for_each(|(all, own)| *all += own);
        (self.peaks, self.in_gaps) = (self.peaks + 1, self.in_gaps + usize::from(own[0][0] == 0));
    }

    /// The share of peaks that have no known base, if it is notable. No read can be mapped there.
    pub fn share_in_gaps(&self) -> Option<f64> {
        (self.in_gaps >= 10 && 50 * self.in_gaps > self.peaks).then(|| self.in_gaps as f64 / self.peaks as f64)
    }

    /// Whether the genome has islands, and the peaks miss them.
    pub fn are_missed(&self) -> bool {
        const MANY_PEAKS: usize = 1000;
        // CpG as a share of what the C and G would give by chance.
        let [inside, beside] =
            self.counts.map(|[bases, strong, cpg]| 4.0 * cpg as f64 * bases as f64 / (strong as f64).powi(2));
        self.peaks >= MANY_PEAKS && beside < 0.5 && inside < 1.05 * beside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peak(start: u64) -> Interval {
        Interval { contig: "chr1".to_owned(), start, end: start + 500 }
    }

    fn scattered(seed: u64, count: usize, length: u64) -> Vec<Interval> {
        let random = &mut stream(seed, 0);
        (0..count).map(|_| peak(random.random_range(0..length))).collect()
    }

    #[test]
    fn starts_that_miss_the_peaks_are_found_and_a_quarter_on_them_is_enough() {
        let peaks = scattered(1, 5000, 100_000_000);
        let judge = |bodies: Vec<Interval>| {
            let gene = |body| Gene { body, id: String::new(), name: String::new(), is_reverse: false };
            let genes: Vec<Gene> = bodies.into_iter().map(gene).collect();
            starts_on_peaks(&genes, &peaks.iter().collect::<Vec<_>>(), &[1.0; 5000]).map(|(_, strength)| strength)
        };
        assert_eq!(judge(scattered(2, 8000, 100_000_000)), Some(Strength::Conclusive));
        assert_eq!(judge([&peaks[..2000], &scattered(2, 6000, 100_000_000)].concat()), None);
        assert_eq!(judge(scattered(2, 20, 100_000_000)), None);
    }

    #[test]
    fn fragments_are_clumped_only_if_they_have_peaks() {
        let is_clumped = |places: Vec<Interval>| {
            let mut clumping = Clumping::default();
            places.iter().for_each(|place| clumping.add(b"chr1", place.start));
            Clumping::is_clumped(vec![clumping])
        };
        let even = scattered(1, 20_000, 10_000_000);
        assert!(!is_clumped(even.clone()));
        assert!(is_clumped([even, vec![scattered(2, 200, 10_000_000); 30].concat()].concat()));
    }

    #[test]
    fn peaks_beside_the_islands_miss_them() {
        let random = &mut stream(0, 0);
        let mut bases: Vec<u8> = (0..4_000_000).map(|_| b"ACGT"[random.random_range(0..4)]).collect();
        for place in (1..bases.len()).filter(|place| place % 4000 >= 500) {
            if bases[place - 1..=place] == *b"CG" && random.random_bool(0.8) {
                bases[place] = b'A';
            }
        }
        let missed = |shift: u64| {
            let mut islands = Islands::default();
            (0..1000).for_each(|number| islands.add(&bases, &peak(4000 * number + shift)));
            islands.are_missed()
        };
        assert_eq!([missed(0), missed(1500)], [false, true]);
    }
}
