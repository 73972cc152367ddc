//! The spots' counts, summed by replicate and group.

use rustc_hash::FxHashMap;

/// Which slices measured which features.
pub struct Coverage {
    /// The distinct answers for all slices.
    pub patterns: Vec<Vec<bool>>,
    /// Each feature's pattern.
    pub of_feature: Vec<u32>,
}

impl Coverage {
    pub fn new(slices: usize, features: usize, is_measured: impl Fn(usize, usize) -> bool) -> Self {
        let (mut numbers, mut patterns, mut pattern) = (FxHashMap::default(), Vec::new(), Vec::new());
        let number = |feature: usize| {
            pattern.clear();
            pattern.extend((0..slices).map(|slice| is_measured(slice, feature)));
            if !numbers.contains_key(&pattern) {
                numbers.insert(pattern.clone(), patterns.len() as u32);
                patterns.push(pattern.clone());
            }
            numbers[&pattern]
        };
        let of_feature = (0..features).map(number).collect();
        Self { patterns, of_feature }
    }

    /// For each feature, whether all these slices measured it.
    pub fn measured_by_all(&self, slices: &[usize]) -> Vec<bool> {
        let whole: Vec<bool> = self.patterns.iter().map(|own| slices.iter().all(|&slice| own[slice])).collect();
        self.of_feature.iter().map(|&pattern| whole[pattern as usize]).collect()
    }
}

/// Of one group of spots.
pub struct Sums {
    /// Each slice's spots.
    pub spots: Vec<usize>,
    /// Each slice's counts in the features that all slices measured.
    pub depths: Vec<f64>,
    /// For each replicate, each feature's sum.
    pub totals: Vec<Vec<f64>>,
    /// The same for each batch, with its slices, if any replicate lies in several.
    pub batches: Vec<(Vec<usize>, Vec<f64>)>,
}

impl Sums {
    pub fn new(slices: usize, replicates: usize, features: usize) -> Self {
        let totals = (0..replicates).map(|_| vec![0.0; features]).collect();
        Self { spots: vec![0; slices], depths: vec![0.0; slices], totals, batches: Vec::new() }
    }

    /// Takes in other replicates.
    pub fn append(&mut self, other: Self) {
        self.add_slices(&other);
        self.totals.extend(other.totals);
    }

    /// Adds other spots of the same replicates.
    pub fn add(&mut self, other: &Self) {
        self.add_slices(other);
        for (own, more) in self.totals.iter_mut().zip(&other.totals) {
            own.iter_mut().zip(more).for_each(|(own, more)| *own += more);
        }
    }

    fn add_slices(&mut self, other: &Self) {
        self.spots.iter_mut().zip(&other.spots).for_each(|(own, more)| *own += more);
        self.depths.iter_mut().zip(&other.depths).for_each(|(own, more)| *own += more);
    }
}
