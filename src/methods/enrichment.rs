//! Over-representation of lists of features, such as groups' markers, in sets of features.

use rayon::prelude::*;

use crate::core::Enrichment;
use crate::numerics::statistics::{Cumulants, Overlap, adjust};

/// Peaks are matched in strata of this many, or up to twice as many.
const FEWEST_MATCHED: usize = 10;
/// A motif of eight strong bases grows likelier with this power of the odds of G and C.
const GC_POWER: f64 = 4.0;

/// The features that a list could have held, in strata of those that were equally likely to be in it.
#[derive(Clone)]
pub struct Background {
    strata: Vec<Option<u32>>,
    /// For matched peaks: their traits, on the scales by which they were matched.
    points: Vec<[f64; 3]>,
}

/// What makes a peak likelier both to be listed and to hold a motif.
#[derive(Clone, Copy)]
pub struct PeakTraits {
    /// The share of G and C.
    pub gc: f64,
    /// The counts in all spots.
    pub total: f64,
    pub width: u64,
}

impl Background {
    pub fn all(features: usize) -> Self {
        Self { strata: vec![Some(0); features], points: Vec::new() }
    }

    /// The features that are in any set. A feature that nobody has annotated says nothing about a set.
    pub fn annotated(features: usize, sets: &[&[u32]]) -> Self {
        let mut strata = vec![None; features];
        sets.iter().copied().flatten().for_each(|&feature| strata[feature as usize] = Some(0));
        Self { strata, points: Vec::new() }
    }

    /// The peaks that have counts, each among others of like GC content, depth and width.
    pub fn matched(peaks: &[PeakTraits]) -> Self {
        // On these scales a step along any axis changes the chance of a match, or of being listed, about as much.
        let point = |peak: &PeakTraits| {
            let gc = peak.gc.clamp(0.05, 0.95);
            [GC_POWER * (gc / (1.0 - gc)).ln(), peak.total.ln(), (peak.width as f64).ln_1p()]
        };
        let open = peaks.iter().enumerate().filter(|(_, peak)| peak.total > 0.0);
        let mut points: Vec<(usize, [f64; 3])> = open.map(|(number, peak)| (number, point(peak))).collect();
        let (mut strata, mut next, mut unsplit) = (vec![None; peaks.len()], 0, vec![points.as_mut_slice()]);
        while let Some(own) = unsplit.pop() {
            if own.len() < 2 * FEWEST_MATCHED {
                own.iter().for_each(|&(peak, _)| strata[peak] = Some(next));
                next += 1;
            } else {
                let axis = widest_axis(own);
                own.sort_by(|a, b| a.1[axis].total_cmp(&b.1[axis]));
                unsplit.extend(<[_; 2]>::from(own.split_at_mut(own.len() / 2)));
            }
        }
        Self { strata, points: peaks.iter().map(point).collect() }
    }

    /// Without the features that were not tested, where lists differ in that.
    pub fn among(&self, is_tested: impl Fn(usize) -> bool) -> Self {
        let strata = self.strata.iter().zip(0..).map(|(own, feature)| own.filter(|_| is_tested(feature))).collect();
        Self { strata, points: self.points.clone() }
    }

    /// How much likelier each peak is to be listed than others of its stratum, whose traits still differ a little.
    /// The chance is taken to change by one factor along each axis, in all strata.
    fn tilts(&self, is_listed: &[bool], listed: &[usize], populations: &[usize]) -> Vec<f64> {
        let peaks = || (0..self.points.len()).filter_map(|peak| Some((peak, self.strata[peak]? as usize)));
        let (mut tilts, rate) =
            (vec![0.0; self.strata.len()], |own: usize| listed[own] as f64 / populations[own] as f64);
        for axis in 0..3 {
            let mut means = vec![0.0; populations.len()];
            peaks().for_each(|(peak, stratum)| means[stratum] += self.points[peak][axis] / populations[stratum] as f64);
            let gaps =
                || peaks().map(|(peak, stratum)| (peak, rate(stratum), self.points[peak][axis] - means[stratum]));
            let excess: f64 = gaps().filter(|&(peak, ..)| is_listed[peak]).map(|(.., gap)| gap).sum();
            let squares: f64 = gaps().map(|(_, rate, gap)| rate * (1.0 - rate) * gap * gap).sum();
            gaps().for_each(|(peak, rate, gap)| tilts[peak] += rate * (1.0 - rate) * gap * excess / (squares + 1e-9));
        }
        tilts
    }

    /// The strata that some features are in, ascending, and how many are in each.
    fn tally(&self, features: &[u32]) -> Vec<(usize, usize)> {
        let mut strata: Vec<u32> = features.iter().filter_map(|&feature| self.strata[feature as usize]).collect();
        strata.sort_unstable();
        strata.chunk_by(|a, b| a == b).map(|same| (same[0] as usize, same.len())).collect()
    }

    /// How many of some features each stratum has.
    fn sizes(&self, features: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut sizes = vec![0; self.strata.iter().flatten().max().map_or(1, |&last| last as usize + 1)];
        features.filter_map(|feature| self.strata[feature]).for_each(|stratum| sizes[stratum as usize] += 1);
        sizes
    }
}

fn widest_axis(points: &[(usize, [f64; 3])]) -> usize {
    let spreads = [0, 1, 2].map(|axis| {
        let mean = points.iter().map(|(_, point)| point[axis]).sum::<f64>() / points.len() as f64;
        points.iter().map(|(_, point)| (point[axis] - mean).powi(2)).sum::<f64>()
    });
    (0..3).fold(0, |widest, axis| if spreads[axis] > spreads[widest] { axis } else { widest })
}

/// Lists and sets are distinct numbers of features; those outside the background count for nothing. The test is
/// hypergeometric within each stratum, and p is adjusted over a list's sets. The result is by list, best first.
pub fn enrich(lists: &[Vec<u32>], sets: &[&[u32]], background: &Background) -> Vec<Enrichment> {
    let populations = background.sizes(0..background.strata.len());
    let tallies: Vec<_> = sets.par_iter().map(|members| background.tally(members)).collect();
    let of_list = |(group, list): (usize, &Vec<u32>)| {
        let (list, mut is_listed) =
            (list.iter().map(|&feature| feature as usize), vec![false; background.strata.len()]);
        list.clone().for_each(|feature| is_listed[feature] = background.strata[feature].is_some());
        let listed = background.sizes(list);
        let (markers, tilts) = (listed.iter().sum(), background.tilts(&is_listed, &listed, &populations));
        let test = |(set, tally): (usize, &Vec<(usize, usize)>)| {
            let shared: Vec<u32> = sets[set].iter().copied().filter(|&feature| is_listed[feature as usize]).collect();
            let overlaps = tally
                .iter()
                .map(|&(stratum, size)| Overlap { sizes: [size, listed[stratum]], population: populations[stratum] });
            let tilt = sets[set].iter().map(|&feature| tilts[feature as usize]).sum();
            let (expected, p) = expected_and_p(shared.len(), overlaps, tilt);
            let (fold, set_size) =
                (shared.len() as f64 / expected.max(f64::MIN_POSITIVE), tally.iter().map(|own| own.1).sum());
            Enrichment { group, set, shared, set_size, markers, fold, p, adjusted_p: 1.0 }
        };
        let mut found: Vec<Enrichment> = tallies.par_iter().enumerate().map(test).collect();
        let adjusted = adjust(&found.iter().map(|own| own.p).collect::<Vec<_>>());
        found.iter_mut().zip(adjusted).for_each(|(own, adjusted)| own.adjusted_p = adjusted);
        found.sort_by(|a, b| a.p.total_cmp(&b.p).then(b.fold.total_cmp(&a.fold)));
        found
    };
    lists.iter().enumerate().flat_map(of_list).collect()
}

/// The overlap that chance would give in all strata together, and the chance of at least `shared`.
fn expected_and_p(shared: usize, mut strata: impl ExactSizeIterator<Item = Overlap>, tilt: f64) -> (f64, f64) {
    if strata.len() <= 1 {
        return strata.next().map_or((0.0, 1.0), |only| (only.expected(), only.p(shared)));
    }
    let mut sums = Cumulants::default();
    strata.for_each(|overlap| sums += overlap.cumulants());
    // The slopes are straight lines, which must not take a small expectation to nothing.
    sums.excess -= tilt.max(0.5 * sums.excess);
    // Less a half, since the overlap is a whole number.
    let observed = Cumulants { excess: sums.excess + shared as f64 - 0.5, ..sums };
    (-sums.excess, if shared == 0 { 1.0 } else { observed.upper_p() })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numerics::random::stream;

    /// Motifs and markers both follow one trait, and only the first motif is planted in the markers.
    #[test]
    fn matching_removes_each_confounder_and_keeps_a_planted_motif() {
        for (case, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (2, 1.0)] {
            let random = &mut stream(7, case as u64);
            let scores: Vec<[f64; 3]> =
                (0..10_000).map(|_| std::array::from_fn(|_| random.sample(rand_distr::StandardNormal))).collect();
            let traits = |&[gc, depth, width]: &[f64; 3]| PeakTraits {
                gc: 0.5 + 0.07 * gc,
                total: (5.0 + depth).exp(),
                width: (500.0 * (0.5 * width).exp()) as u64,
            };
            let mut draw = |chance: &dyn Fn(u32) -> f64| -> Vec<u32> {
                let slope = sign * [1.0, 1.0, 0.5][case];
                let tilted = |peak: u32| chance(peak) * (slope * scores[peak as usize][case]).exp();
                (0..10_000).filter(|&peak| random.random::<f64>() < tilted(peak)).collect()
            };
            let markers = [draw(&|_| 0.06)];
            let mut sets = vec![draw(&|peak| if markers[0].binary_search(&peak).is_ok() { 0.1 } else { 0.04 })];
            sets.extend((0..200).map(|_| draw(&|_| 0.04)));
            let sets: Vec<&[u32]> = sets.iter().map(Vec::as_slice).collect();
            let by_chance = |found: &[Enrichment]| found.iter().filter(|own| own.set > 0 && own.p < 0.05).count();
            let found = enrich(&markers, &sets, &Background::matched(&scores.iter().map(traits).collect::<Vec<_>>()));
            assert!(found[0].set == 0 && found[0].adjusted_p < 1e-3, "case {case}: {:?}", found[0].p);
            assert!((2..=20).contains(&by_chance(&found)), "case {case}: {}", by_chance(&found));
            assert!(by_chance(&enrich(&markers, &sets, &Background::all(10_000))) > 50, "case {case}");
        }
    }

    #[test]
    fn features_outside_the_background_count_for_nothing() {
        let sets: [&[u32]; 2] = [&[0, 1, 2], &[3, 4, 5, 6]];
        let found = enrich(&[vec![0, 1, 2, 9]], &sets, &Background::annotated(50, &sets).among(|gene| gene != 2));
        assert_eq!((found[0].set_size, found[0].markers, found[0].fold), (2, 2, 3.0));
        assert!((found[0].p - 1.0 / 15.0).abs() < 1e-12);
    }
}
