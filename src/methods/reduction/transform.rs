//! From a spot's counts to its normalised values. Once fitted, it applies to any spot on the same features.

use serde::{Deserialize, Serialize};

use super::Weighting;
use super::stacked::{CountRow, Stacked};
use crate::numerics::tiled::TiledMatrix;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Formula {
    pub weighting: Weighting,
    pub binarize: bool,
    pub scale: f32,
    /// Whether a spot's total includes the features that are not kept, as it does for genes.
    pub totals_all: bool,
}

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

    /// Each kept entry's place among the kept features, and its count.
    #[inline]
    fn kept(&self, (columns, counts): CountRow<'_>) -> impl Iterator<Item = (u32, f32)> {
        let count = |count: u32| if self.formula.binarize { 1.0 } else { count as f32 };
        columns.iter().zip(counts).filter_map(move |(&column, &own)| Some((self.places[column as usize]?, count(own))))
    }

    pub fn has_values(&self, row: CountRow<'_>) -> bool {
        if self.formula.totals_all { !row.0.is_empty() } else { self.kept(row).next().is_some() }
    }

    /// What a spot's weighted counts are multiplied by.
    pub fn factor(&self, row: CountRow<'_>) -> f32 {
        let total = || match self.formula.totals_all {
            true => row.1.iter().map(|&count| u64::from(count)).sum::<u64>() as f32,
            false => self.kept(row).map(|(_, count)| f64::from(count)).sum::<f64>() as f32,
        };
        let square = |(place, count): (u32, f32)| (count * self.weights[place as usize]).powi(2);
        match self.formula.weighting {
            Weighting::Signac | Weighting::LogOnly => self.formula.scale / total(),
            Weighting::LogIdf => 1.0 / total(),
            Weighting::UnitLength => 1.0 / self.kept(row).map(square).sum::<f32>().sqrt().max(f32::MIN_POSITIVE),
        }
    }

    /// Appends the values of some or all of a spot's entries, each with its place among the kept features.
    #[inline]
    pub fn apply(&self, entries: CountRow<'_>, factor: f32, out: &mut Vec<(u32, f32)>) {
        let take_log = matches!(self.formula.weighting, Weighting::Signac | Weighting::LogOnly);
        out.extend(self.kept(entries).map(|(place, count)| {
            let value = count * self.weights[place as usize] * factor;
            (place, if take_log { (1.0 + value).ln() } else { value })
        }));
    }

    pub fn tiled(&self, counts: &Stacked<'_>, rows: &[usize]) -> TiledMatrix {
        TiledMatrix::from_rows(rows.len(), self.columns.len(), |row, entries| {
            let row = counts.rows[rows[row]];
            self.apply(row, self.factor(row), entries);
        })
    }
}
