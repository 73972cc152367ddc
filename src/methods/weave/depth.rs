//! Removes what follows sequencing depth.
//!
//! Depth differs between domains and between cell types too. So its effect is measured on the differences
//! between neighbours that are otherwise alike, where both cancel.

use anyhow::Result;
use faer::Mat;
use ndarray::{Array2, s};
use rayon::prelude::*;

use super::centred;
use crate::core::Graph;
use crate::numerics::by_row::{add_row, change_rows, from_rows, row_of, select_rows};
use crate::numerics::dense::{cross, ridge, times};
use crate::numerics::simd::squared_distance;

const MOST_PAIRS: usize = 60_000;
/// Pairs are alike if they are among this share that differ least in so many components, depth's directions aside.
const ALIKE_SHARE: f64 = 0.3;
const LEADING: usize = 15;
const ROUNDS: usize = 3;

/// Each spot's log depth and its square, centred in its slice.
pub struct Depth(Array2<f32>);

impl Depth {
    pub fn new(depths: Option<&[f64]>, slices: &[Vec<usize>]) -> Self {
        let logged = |(row, _): (usize, usize)| depths.map_or(0.0, |depths| depths[row].max(0.0).ln_1p() as f32);
        let mut terms = centred(Array2::from_shape_fn((slices.iter().map(Vec::len).sum(), 2), logged), slices).0;
        terms.column_mut(1).mapv_inplace(|value| value * value);
        Self(centred(terms, slices).0)
    }

    pub fn slopes(&self, components: &Array2<f32>, graph: &Graph) -> Result<Array2<f32>> {
        let links = graph.edges().filter(|(row, other)| row != other);
        let (own, other): (Vec<usize>, Vec<usize>) = links.step_by(graph.neighbours.len() / MOST_PAIRS + 1).unzip();
        let [terms, gaps] = [&self.0, components].map(|values| {
            from_rows((own.len(), values.ncols()), |pair, gap| {
                add_row(gap, 1.0, row_of(values, own[pair]));
                add_row(gap, -1.0, row_of(values, other[pair]));
            })
        });
        let leading = gaps.slice(s![.., ..LEADING.min(gaps.ncols())]).to_owned();
        let fit = |terms: &Array2<f32>, gaps: &Array2<f32>| ridge(cross(terms, terms), &cross(terms, gaps), |_| 1e-6);
        let mut slopes = fit(&terms, &gaps)?;
        for _ in 0..ROUNDS {
            let directions = slopes.t().as_standard_layout().into_owned();
            let onto = ridge(
                cross(&directions, &directions),
                &Mat::from_fn(2, slopes.ncols(), |place, axis| slopes[(place, axis)].into()),
                |_| 0.0,
            )?;
            let explained = times(&times(&gaps, &directions), &onto.slice(s![.., ..leading.ncols()]).to_owned());
            let unlikeness =
                |pair: usize| (squared_distance(row_of(&leading, pair), row_of(&explained, pair)).to_bits(), pair);
            let mut ranked: Vec<(u32, usize)> = (0..own.len()).into_par_iter().map(unlikeness).collect();
            ranked.par_sort_unstable();
            let alike: Vec<usize> =
                ranked.iter().take((ALIKE_SHARE * own.len() as f64).ceil() as usize).map(|&(_, pair)| pair).collect();
            slopes = fit(&select_rows(&terms, &alike), &select_rows(&gaps, &alike))?;
        }
        Ok(slopes)
    }

    pub fn remove(&self, components: &mut Array2<f32>, slopes: &Array2<f32>) {
        change_rows(components, |row, own| {
            row_of(&self.0, row)
                .iter()
                .enumerate()
                .for_each(|(term, value)| add_row(own, -value, row_of(slopes, term)));
        });
    }
}
