//! The peak filter and TF-IDF.

use clap::ValueEnum;
use serde::Serialize;

use super::stacked::{Normalised, Stacked};

/// With x a count, r its spot's total, c its peak's total and N the number of spots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weighting {
    /// ln(1 + scale (x / r) (N / c)), Signac's default
    Signac,
    /// (x / r) ln(1 + N / c)
    LogIdf,
    /// x ln(N / spots with the peak), each spot scaled to unit length
    UnitLength,
    /// ln(1 + scale x / r), with no inverse frequency
    LogOnly,
}

pub struct PeakRules {
    /// A peak must be open in this share of the spots.
    pub min_share: f64,
    /// The share is lowered if it would leave fewer peaks than this.
    pub min_peaks: usize,
    pub binarize: bool,
    pub weighting: Weighting,
    pub scale: f32,
}

/// Drops rare peaks, then the spots that are left empty, and weighs the rest.
pub fn weigh_peaks(counts: &Stacked<'_>, rules: &PeakRules) -> Normalised {
    let sums = counts.column_sums(|_, count| [1.0, if rules.binarize { 1.0 } else { f64::from(count) }]);
    let open_in: Vec<f64> = sums.iter().map(|[spots, _]| *spots).collect();
    let fewest_spots = fewest_spots(&open_in, counts.rows.len(), rules);
    let is_kept = |column: usize| open_in[column] >= fewest_spots;
    let columns: Vec<usize> = (0..counts.columns).filter(|&column| is_kept(column)).collect();
    let has_counts: Vec<bool> =
        (0..counts.rows.len()).map(|row| counts.entries(row).any(|(column, _)| is_kept(column))).collect();

    let spots = has_counts.iter().filter(|&&kept| kept).count() as f64;
    let peak_weight = |[open_in, total]: [f64; 2]| match rules.weighting {
        Weighting::Signac => spots / total,
        Weighting::LogIdf => (spots / total).ln_1p(),
        Weighting::UnitLength => (spots / open_in).ln(),
        Weighting::LogOnly => 1.0,
    };
    let weights: Vec<f32> = columns.iter().map(|&column| peak_weight(sums[column]) as f32).collect();
    counts.normalised(columns, |row| has_counts[row], |_, entries| weigh_spot(entries, &weights, rules))
}

fn fewest_spots(open_in: &[f64], spots: usize, rules: &PeakRules) -> f64 {
    let by_share = (rules.min_share * spots as f64).floor();
    // METHOD: in shallow data hardly any peak is open in 3% of the spots, so the commonest are kept.
    let mut descending = open_in.to_vec();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let by_number = descending.iter().take(rules.min_peaks).next_back().copied().unwrap_or(f64::INFINITY);
    by_share.min(by_number).max(1.0)
}

fn weigh_spot(entries: &mut [(u32, f32)], peak_weights: &[f32], rules: &PeakRules) {
    let mut total = 0.0;
    for (peak, value) in entries.iter_mut() {
        let count = if rules.binarize { 1.0 } else { *value };
        total += f64::from(count);
        *value = count * peak_weights[*peak as usize];
    }
    let factor = match rules.weighting {
        Weighting::Signac | Weighting::LogOnly => rules.scale / total as f32,
        Weighting::LogIdf => 1.0 / total as f32,
        Weighting::UnitLength => {
            1.0 / entries.iter().map(|(_, value)| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE)
        }
    };
    let take_log = matches!(rules.weighting, Weighting::Signac | Weighting::LogOnly);
    for (_, value) in entries {
        *value = if take_log { (1.0 + *value * factor).ln() } else { *value * factor };
    }
}
