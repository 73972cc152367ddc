//! The peak filter and TF-IDF.

use super::{Formula, Stacked, Transform, Weighting};

pub struct PeakRules {
    /// A peak must be open in this share of the spots.
    pub min_share: f64,
    /// The share is lowered if it would leave fewer peaks than this.
    pub min_peaks: usize,
    /// And raised if it would leave more than this.
    pub most_peaks: usize,
    pub binarize: bool,
    pub weighting: Weighting,
    pub scale: f32,
}

impl PeakRules {
    /// Signac's weighting of every peak that has a count.
    pub const PLAIN: Self = Self {
        min_share: 0.0,
        min_peaks: 0,
        most_peaks: usize::MAX,
        binarize: false,
        weighting: Weighting::Signac,
        scale: 1e4,
    };
}

/// Drops rare peaks, and weighs the rest. Spots that are left empty do not count.
pub fn weigh_peaks(counts: &Stacked<'_>, rules: &PeakRules) -> Transform {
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
    let PeakRules { weighting, binarize, scale, .. } = *rules;
    Transform::new(Formula { weighting, binarize, scale, totals_all: false }, counts.columns, columns, weights)
}

fn fewest_spots(open_in: &[f64], spots: usize, rules: &PeakRules) -> f64 {
    let by_share = (rules.min_share * spots as f64).floor();
    // METHOD: in shallow data hardly any peak is open in 3% of the spots, so the commonest are kept.
    let mut descending = open_in.to_vec();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let by_number = descending.iter().take(rules.min_peaks).next_back().copied().unwrap_or(f64::INFINITY);
    by_share.min(by_number).max(descending.get(rules.most_peaks - 1).copied().unwrap_or(0.0)).max(1.0)
}
