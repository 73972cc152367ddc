//! spatiAlign's input: each slice normalised on its own, on the features that all of them keep.

use super::expression::variable_genes;
use super::stacked::Stacked;
use crate::core::Csr;

const SPOT_TOTAL: f32 = 1e4;
const LARGEST_STANDARD_VALUE: f32 = 10.0;

/// Which features each slice keeps.
pub struct KeptFeatures {
    pub by_slice: Vec<Vec<bool>>,
    /// Those that every slice keeps, ascending.
    pub shared: Vec<usize>,
}

impl KeptFeatures {
    /// A slice keeps the features that at least `min_spots` of its spots have.
    pub fn of_slice(counts: &Csr<u32>, min_spots: usize) -> Vec<bool> {
        let mut spots = vec![0; counts.columns];
        counts.indices.iter().for_each(|&column| spots[column as usize] += 1);
        spots.into_iter().map(|spots| spots >= min_spots).collect()
    }

    pub fn new(by_slice: Vec<Vec<bool>>) -> Self {
        Self {
            shared: (0..by_slice[0].len()).filter(|&column| by_slice.iter().all(|kept| kept[column])).collect(),
            by_slice,
        }
    }

    /// Narrows the shared features to the most variable.
    pub fn keep_variable(&mut self, slices: &[Csr<u32>], most: usize) {
        let counts = Stacked::new(slices[0].columns, slices);
        self.shared = variable_genes(&counts, counts.rows.len() as f64, std::mem::take(&mut self.shared), most);
    }

    /// ln(1 + 10^4 x / r) on the shared features, where r is the spot's total over those that its slice keeps.
    /// With `standardise`, each feature is then divided by its deviation in the slice, and capped.
    pub fn normalise(&self, slice: usize, counts: &Csr<u32>, standardise: bool) -> Csr<f32> {
        let mut places = vec![None; counts.columns];
        self.shared.iter().zip(0u32..).for_each(|(&column, place)| places[column] = Some(place));
        let mut values = Csr::by_rows(counts.rows(), self.shared.len(), |row, entries| {
            let kept = counts.entries(row).filter(|&(column, _)| self.by_slice[slice][column]);
            let factor = SPOT_TOTAL / kept.map(|(_, count)| u64::from(count)).sum::<u64>() as f32;
            let value = |(column, count): (usize, u32)| Some((places[column]?, (1.0 + count as f32 * factor).ln()));
            entries.extend(counts.entries(row).filter_map(value));
        });
        if standardise {
            divide_by_deviations(&mut values);
        }
        values
    }
}

fn divide_by_deviations(matrix: &mut Csr<f32>) {
    let (spots, mut moments) = (matrix.rows() as f64, vec![[0.0; 2]; matrix.columns]);
    for (&column, &value) in matrix.indices.iter().zip(&matrix.values) {
        let ([sum, squares], value) = (&mut moments[column as usize], f64::from(value));
        (*sum, *squares) = (*sum + value, *squares + value * value);
    }
    for (&column, value) in matrix.indices.iter().zip(&mut matrix.values) {
        let [sum, squares] = moments[column as usize];
        let variance = (squares - sum * sum / spots) / (spots - 1.0);
        *value = (*value / if variance > 1e-12 { variance.sqrt() as f32 } else { 1.0 }).min(LARGEST_STANDARD_VALUE);
    }
}
