//! How far each spot's counts in a motif's peaks depart from the mean spot's, against backgrounds.
//!
//! Time is O(non-zeros x motifs per peak x backgrounds).

use rayon::prelude::*;

use crate::core::{Csr, Graph};

/// A round's lists of motifs stay in cache while this many spots use them.
const BLOCK_SPOTS: usize = 256;

pub struct Deviations<'a> {
    /// Peaks by motifs.
    matches: &'a Graph,
    motifs: usize,
    /// For the motifs' own peaks, then for each background: the peaks that each peak stands for, and
    /// the share of all counts that each motif then has.
    rounds: Vec<(Graph, Vec<f64>)>,
}

impl<'a> Deviations<'a> {
    /// `backgrounds` has the same number of peaks for each peak. `totals` are over all spots.
    pub fn new(matches: &'a Graph, motifs: usize, totals: &[f64], backgrounds: &[u32]) -> Self {
        let (peaks, all) = (totals.len(), totals.iter().sum::<f64>());
        let per_peak = backgrounds.len() / peaks;
        let round = |round: usize| {
            let stand_in =
                |peak: usize| round.checked_sub(1).map_or(peak as u32, |round| backgrounds[peak * per_peak + round]);
            let mut shares = vec![0.0; motifs];
            matches.edges().for_each(|(peak, motif)| shares[motif] += totals[stand_in(peak) as usize] / all);
            (Graph::regular(peaks, (0..peaks).map(stand_in).collect()).reversed(), shares)
        };
        Self { matches, motifs, rounds: (0..=per_peak).into_par_iter().map(round).collect() }
    }

    /// The bias-corrected deviations and their z-scores, spots by motifs. Where one is undefined it is 0.
    pub fn of(&self, counts: &Csr<f32>) -> [Vec<f32>; 2] {
        let block_spots = BLOCK_SPOTS.min(counts.rows().div_ceil(rayon::current_num_threads())).max(1);
        let blocks = (0..counts.rows()).into_par_iter().step_by(block_spots).flat_map_iter(|first| {
            let rows = first..counts.rows().min(first + block_spots);
            // The own deviation, and the sum and the squares of the backgrounds'.
            let (mut sums, mut observed) = (vec![[0.0; 3]; rows.len() * self.motifs], vec![0f32; self.motifs]);
            for (round, (stands_for, shares)) in self.rounds.iter().enumerate() {
                for (row, sums) in rows.clone().zip(sums.chunks_exact_mut(self.motifs)) {
                    for (peak, count) in counts.entries(row) {
                        for &original in stands_for.row(peak) {
                            self.matches
                                .row(original as usize)
                                .iter()
                                .for_each(|&motif| observed[motif as usize] += count);
                        }
                    }
                    let depth = counts.row_total(row);
                    for (([own, sum, squares], observed), share) in sums.iter_mut().zip(&mut observed).zip(shares) {
                        let raw = f64::from(std::mem::take(observed)) / (depth * share) - 1.0;
                        if round == 0 { *own = raw } else { (*sum, *squares) = (*sum + raw, *squares + raw * raw) }
                    }
                }
            }
            let count = (self.rounds.len() - 1) as f64;
            sums.into_iter().map(move |[own, sum, squares]| {
                let (deviation, variance) = (own - sum / count, (squares - sum * sum / count) / (count - 1.0));
                let z = if variance > 1e-12 { deviation / variance.sqrt() } else { 0.0 };
                if deviation.is_finite() { (deviation as f32, z as f32) } else { (0.0, 0.0) }
            })
        });
        <(Vec<f32>, Vec<f32>)>::into(blocks.unzip())
    }
}
