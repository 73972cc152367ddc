//! From a spot's counts to its normalised values. Once fitted, it applies to any spot on the same features.

use super::stacked::{CountRow, Stacked};
use super::{Formula, Weighting};
use crate::numerics::tiled::TiledMatrix;

pub struct Transform {
    pub formula: Formula,
    /// The features that are kept, ascending, and a weight for each.
    pub columns: Vec<usize>,
    pub weights: Vec<f32>,
    places: Vec<Option<u32>>,
}

impl Transform {
    pub fn new(formula: Formula, features: usize, columns: Vec<usize>, weights: Vec<f32>) -> Self {
        let mut places = vec![None; features];
        columns.iter().zip(0u32..).for_each(|(&column, place)| places[column] = Some(place));
        Self { formula, columns, weights, places }
    }

    /// A feature's place among those that are kept.
    #[inline]
    pub fn place_of(&self, column: usize) -> Option<u32> {
        self.places[column]
    }

    /// Each kept entry's place among the kept features, and its count.
    #[inline]
    fn kept(&self, (columns, counts): CountRow<'_>) -> impl Iterator<Item = (u32, f32)> {
        let count = |count: u32| if self.formula.binarize { 1.0 } else { count as f32 };
        columns.iter().zip(counts).filter_map(move |(&column, &own)| Some((self.places[column as usize]?, count(own))))
    }

    pub fn has_values(&self, row: CountRow<'_>) -> bool {
        if self.formula.totals_all { !row.0.is_empty() } else { self.kept(row).next().is_some() }
    }

    fn total(&self, row: CountRow<'_>) -> f32 {
        match self.formula.totals_all {
            true => row.1.iter().map(|&count| u64::from(count)).sum::<u64>() as f32,
            false => self.kept(row).map(|(_, count)| f64::from(count)).sum::<f64>() as f32,
        }
    }

    /// What a spot's weighted counts are multiplied by.
    fn factor(&self, row: CountRow<'_>) -> f32 {
        let square = |(place, count): (u32, f32)| (count * self.weights[place as usize]).powi(2);
        match self.formula.weighting {
            Weighting::Signac | Weighting::LogOnly => self.formula.scale / self.total(row),
            Weighting::LogIdf => 1.0 / self.total(row),
            Weighting::UnitLength => 1.0 / self.kept(row).map(square).sum::<f32>().sqrt().max(f32::MIN_POSITIVE),
        }
    }

    #[inline]
    pub fn value(&self, place: u32, count: f32, factor: f32) -> f32 {
        let value = count * self.weights[place as usize] * factor;
        if matches!(self.formula.weighting, Weighting::Signac | Weighting::LogOnly) {
            (1.0 + value).ln()
        } else {
            value
        }
    }

    /// Appends a spot's values, each with its place among the kept features.
    #[inline]
    pub fn apply(&self, row: CountRow<'_>, out: &mut Vec<(u32, f32)>) {
        let factor = self.factor(row);
        out.extend(self.kept(row).map(|(place, count)| (place, self.value(place, count, factor))));
    }

    pub fn tiled(&self, counts: &Stacked<'_>, rows: &[usize]) -> TiledMatrix {
        TiledMatrix::from_rows(rows.len(), self.columns.len(), |row, entries| {
            self.apply(counts.rows[rows[row]], entries)
        })
    }
}
