//! What a test takes of each spot, and what it gives for each feature and group.

use std::ops::AddAssign;

/// A spot's features that are not zero, their values, and its group.
pub struct Spot<'a, T> {
    pub columns: &'a [u32],
    pub values: &'a [T],
    /// What the values are divided by before spots are compared.
    pub total: f32,
    pub group: u32,
    /// Its slice, among those that are tested together.
    pub slice: u32,
}

impl<T: Copy> Spot<'_, T> {
    /// The values from the column `first` on, with their columns counted from there.
    #[inline]
    pub fn entries_from(&self, first: usize) -> impl Iterator<Item = (usize, T)> {
        let start = self.columns.partition_point(|&column| (column as usize) < first);
        let entries = self.columns[start..].iter().zip(&self.values[start..]);
        entries.map(move |(&column, &value)| (column as usize - first, value))
    }
}

/// A sum over each group's spots, which for a feature counts only the slices that measured it.
pub struct GroupSums<'a, S> {
    /// By slice, and then by feature or by group.
    measured: &'a [&'a [bool]],
    of_slices: Vec<Vec<S>>,
    of_all: Vec<S>,
}

impl<'a, S: Copy + Default + AddAssign> GroupSums<'a, S> {
    pub fn new<T>(
        spots: &[Spot<'_, T>],
        groups: usize,
        measured: &'a [&'a [bool]],
        term: impl Fn(&Spot<'_, T>) -> S,
    ) -> Self {
        let mut of_slices = vec![vec![S::default(); groups]; measured.len()];
        spots.iter().for_each(|spot| of_slices[spot.slice as usize][spot.group as usize] += term(spot));
        Self { measured, of_all: Self::added(groups, of_slices.iter()), of_slices }
    }

    fn added<'s>(groups: usize, slices: impl Iterator<Item = &'s Vec<S>>) -> Vec<S>
    where
        S: 's,
    {
        let mut all = vec![S::default(); groups];
        slices.for_each(|own| all.iter_mut().zip(own).for_each(|(all, &own)| *all += own));
        all
    }

    pub fn of_all(&self) -> &[S] {
        &self.of_all
    }

    /// Nothing if they are those of all slices.
    pub fn of_feature(&self, column: usize) -> Option<Vec<S>> {
        let kept = self.of_slices.iter().zip(self.measured).filter(|(_, measured)| measured[column]);
        self.measured.iter().any(|own| !own[column]).then(|| Self::added(self.of_all.len(), kept.map(|(own, _)| own)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Standard normal if the group is like the rest.
    pub statistic: f64,
    /// Inside the group, and outside it.
    pub means: [f64; 2],
}
