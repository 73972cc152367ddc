//! Finds motifs on both strands by their log-odds scores.
//!
//! Thirty-two motifs share a vector of 16-bit scores, and a table gives four positions' scores at once.
//! So a base costs about three vector additions per sixteen motifs.

use rayon::prelude::*;

use crate::core::Motif;
use crate::numerics::simd::vectorised;

pub const WIDEST_MOTIF: usize = 48;
const LANES: usize = 32;
/// Scores are in fiftieths of a bit, and no base costs more than 12 bits, so that sums fit in 16 bits.
const UNITS_PER_BIT: f64 = 50.0;
const WORST: i16 = -600;
/// Shared among a position's four counts, as in motifmatchr.
const PSEUDOCOUNT: f64 = 0.8;
const PEAKS_PER_TASK: usize = 64;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Scores([i16; LANES]);

/// Strands of motifs of similar width.
struct Group {
    /// Each lane's motif and width.
    lanes: Vec<(u32, usize)>,
    /// Minus each lane's threshold.
    start: Scores,
    /// For each four positions, the scores of every four bases.
    tables: Vec<[Scores; 256]>,
}

pub struct Scanner(Vec<Group>);

impl Scanner {
    /// A match is a score that random DNA of even composition reaches with a chance of at most `p`.
    /// METHOD: a motif too short ever to be that rare matches its best sequence.
    pub fn new(motifs: &[Motif], p: f64) -> Self {
        let strands = motifs.par_iter().enumerate().flat_map_iter(|(number, motif)| {
            let forward: Vec<[i16; 4]> = motif.counts.iter().map(log_odds).collect();
            let reverse: Vec<[i16; 4]> = forward.iter().rev().map(|&[a, c, g, t]| [t, g, c, a]).collect();
            let threshold = threshold(&forward, p);
            [forward, reverse].map(|scores| (number as u32, scores, threshold))
        });
        let mut strands: Vec<(u32, Vec<[i16; 4]>, i16)> = strands.collect();
        strands.sort_by_key(|(_, scores, _)| scores.len());
        let group = |strands: &[(u32, Vec<[i16; 4]>, i16)]| {
            let table = |first: usize| {
                std::array::from_fn(|word: usize| {
                    Scores(std::array::from_fn(|lane| {
                        let positions =
                            strands.get(lane).into_iter().flat_map(|(_, scores, _)| scores.iter().skip(first).take(4));
                        positions.enumerate().map(|(place, scores)| scores[word >> (2 * place) & 3]).sum()
                    }))
                })
            };
            Group {
                lanes: strands.iter().map(|(motif, scores, _)| (*motif, scores.len())).collect(),
                start: Scores(std::array::from_fn(|lane| strands.get(lane).map_or(-1, |strand| -strand.2))),
                tables: (0..strands[strands.len() - 1].1.len()).step_by(4).map(table).collect(),
            }
        };
        Self(strands.par_chunks(LANES).map(group).collect())
    }

    /// For each sequence, its motifs in ascending order. No match spans a base other than A, C, G or T.
    pub fn scan(&self, sequences: &[&[u8]]) -> Vec<Vec<u32>> {
        let tasks = sequences.par_chunks(PEAKS_PER_TASK).flat_map_iter(|sequences| {
            let runs = sequences.iter().enumerate().flat_map(|(peak, sequence)| {
                sequence
                    .split(|&letter| base(letter).is_none())
                    .filter(|run| !run.is_empty())
                    .map(move |run| (peak, words(run)))
            });
            let (runs, mut found): (Vec<_>, _) = (runs.collect(), vec![Vec::new(); sequences.len()]);
            for group in &self.0 {
                runs.iter().for_each(|(peak, words)| group.scan(words, &mut found[*peak]));
            }
            for motifs in &mut found {
                motifs.sort_unstable();
                motifs.dedup();
            }
            found
        });
        tasks.collect()
    }
}

impl Group {
    fn scan(&self, words: &[u8], found: &mut Vec<u32>) {
        let length = words.len() - WIDEST_MOTIF;
        vectorised(
            #[inline(always)]
            || {
                for position in 0..length {
                    let mut sums = self.start.0;
                    for (number, table) in self.tables.iter().enumerate() {
                        let scores = &table[words[position + 4 * number] as usize].0;
                        for lane in 0..LANES {
                            sums[lane] = sums[lane].wrapping_add(scores[lane]);
                        }
                    }
                    if sums.iter().fold(false, |any, &sum| any | (sum >= 0)) {
                        self.note(std::hint::black_box(sums), length - position, found);
                    }
                }
            },
        );
    }

    #[cold]
    #[inline(never)]
    fn note(&self, sums: [i16; LANES], room: usize, found: &mut Vec<u32>) {
        found.extend(
            self.lanes
                .iter()
                .zip(sums)
                .filter(|&(&(_, width), sum)| sum >= 0 && width <= room)
                .map(|(&(motif, _), _)| motif),
        );
    }
}

fn base(letter: u8) -> Option<u8> {
    b"ACGT".iter().position(|&known| known == letter.to_ascii_uppercase()).map(|base| base as u8)
}

/// The four bases from each position as a byte, then padding for the widest motif.
fn words(run: &[u8]) -> Vec<u8> {
    let mut words = vec![0; run.len() + WIDEST_MOTIF];
    for (position, &letter) in run.iter().enumerate().rev() {
        words[position] = words[position + 1] << 2 | base(letter).unwrap_or(0);
    }
    words
}

fn log_odds(counts: &[f64; 4]) -> [i16; 4] {
    let total = counts.iter().sum::<f64>() + PSEUDOCOUNT;
    counts.map(|count| ((UNITS_PER_BIT * ((4.0 * count + PSEUDOCOUNT) / total).log2()).round() as i16).max(WORST))
}

/// From the exact distribution of the score's shortfall from its best.
fn threshold(scores: &[[i16; 4]], p: f64) -> i16 {
    let (mut chances, mut best) = (vec![1.0], 0);
    for position in scores {
        let top = position.iter().copied().max().unwrap_or(0);
        let shortfalls = position.map(|score| (top - score) as usize);
        let mut next = vec![0.0; chances.len() + shortfalls.iter().max().unwrap_or(&0)];
        shortfalls.iter().for_each(|&shortfall| {
            next[shortfall..].iter_mut().zip(&chances).for_each(|(sum, chance)| *sum += 0.25 * chance)
        });
        (chances, best) = (next, best + top);
    }
    let allowed = chances
        .iter()
        .scan(0.0, |sum, chance| Some(*sum + chance).inspect(|total| *sum = *total))
        .take_while(|&sum| sum <= p)
        .count();
    best - allowed.saturating_sub(1) as i16
}

/// Among the known bases; a half if there are none.
pub fn gc_share(sequence: &[u8]) -> f64 {
    let (known, strong) = sequence
        .iter()
        .filter_map(|&letter| base(letter))
        .fold((0, 0), |(known, strong), base| (known + 1, strong + u32::from(base == 1 || base == 2)));
    if known > 0 { f64::from(strong) / f64::from(known) } else { 0.5 }
}
