//! How a quantity follows the features' abundance.

const MOST_BINS: usize = 20;
/// Fewer features would add more noise than their bin adds detail.
const FEWEST_IN_A_BIN: usize = 150;

/// Features of like abundance, in bins of equal size.
pub struct Bins {
    pub members: Vec<Vec<usize>>,
    centres: Vec<f64>,
}

impl Bins {
    /// From each feature's number and abundance. There is none for no features.
    pub fn new(features: impl Iterator<Item = (usize, f64)>) -> Option<Self> {
        let mut features: Vec<(usize, f64)> = features.collect();
        features.sort_by(|a, b| a.1.total_cmp(&b.1));
        // Where all are alike, there is no trend to follow.
        let is_flat = features.first()?.1 == features.last()?.1;
        let count = if is_flat { 1 } else { (features.len() / FEWEST_IN_A_BIN).clamp(1, MOST_BINS) };
        let bins = (0..count).map(|bin| &features[bin * features.len() / count..(bin + 1) * features.len() / count]);
        let (members, centres) = bins.map(|own| (own.iter().map(|own| own.0).collect(), own[own.len() / 2].1)).unzip();
        Some(Self { members, centres })
    }

    /// Between the bins' values, and level beyond the outer ones.
    pub fn interpolate(&self, values: &[f64], abundance: f64) -> f64 {
        let above = self.centres.partition_point(|&centre| centre <= abundance);
        if above == 0 || above == values.len() {
            return values[above.saturating_sub(1)];
        }
        let share = (abundance - self.centres[above - 1]) / (self.centres[above] - self.centres[above - 1]);
        values[above - 1] + share * (values[above] - values[above - 1])
    }
}

/// Each bin's value with half the weight, and its neighbours' with the rest. The outer bins keep their own.
pub fn smoothed(values: &[f64]) -> Vec<f64> {
    let mut smoothed = values.to_vec();
    smoothed.iter_mut().skip(1).zip(values.windows(3)).for_each(|(own, near)| {
        *own = 0.25 * (near[0] + near[2]) + 0.5 * near[1];
    });
    smoothed
}
