//! Whether positions belong to their counts: in tissue, neighbours are alike.

use ndarray::Array2;
use rayon::prelude::*;

use super::SURE;
use crate::core::{Graph, Spots};
use crate::numerics::random::is_sampled;

/// The patterns of a tissue show in its first components.
const COMPONENTS: usize = 10;
const JUDGED_SPOTS: usize = 20_000;
/// With fewer links, even a clear pattern may pass for chance.
const FEWEST_LINKS: usize = 500;

/// The slices whose linked spots are no more alike than any two, by Moran's I of every first component.
pub fn patternless_slices(spots: &Spots, components: &Array2<f32>, graph: &Graph) -> Vec<usize> {
    let is_patternless = |rows: &Vec<usize>| {
        let stride = rows.len().div_ceil(JUDGED_SPOTS);
        let links: Vec<[usize; 2]> = (rows.iter().filter(|&&row| is_sampled(row, stride)))
            .flat_map(|&row| graph.row(row).iter().map(move |&other| [row, other as usize]))
            .filter(|[row, other]| row < other)
            .collect();
        let has_pattern = |component: usize| {
            let value = |row: usize| f64::from(components[[row, component]]);
            let mean = rows.iter().map(|&row| value(row)).sum::<f64>() / rows.len() as f64;
            let variance = rows.iter().map(|&row| (value(row) - mean).powi(2)).sum::<f64>() / rows.len() as f64;
            let products: f64 = links.iter().map(|&[row, other]| (value(row) - mean) * (value(other) - mean)).sum();
            // One more error, for the several components and slices that are tried.
            products > (SURE + 1.0) * variance * (links.len() as f64).sqrt()
        };
        links.len() >= FEWEST_LINKS && !(0..components.ncols().min(COMPONENTS)).any(has_pattern)
    };
    let slices = spots.rows_by_slice();
    (0..slices.len()).into_par_iter().filter(|&slice| is_patternless(&slices[slice])).collect()
}
