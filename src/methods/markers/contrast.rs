//! What a test takes of each spot, and what it gives for each feature and group.

/// A spot's features that are not zero, their values, and its group.
pub struct Spot<'a, T> {
    pub columns: &'a [u32],
    pub values: &'a [T],
    /// What the values are divided by before spots are compared.
    pub total: f32,
    pub group: u32,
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

#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Standard normal if the group is like the rest.
    pub statistic: f64,
    /// Inside the group, and outside it.
    pub means: [f64; 2],
}
