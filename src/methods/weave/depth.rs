//! Removes what follows sequencing depth.
//!
//! Depth differs between domains and between cell types too. So its effect is measured on the differences
//! between neighbours that are otherwise alike, where both cancel as far as they can.

use anyhow::Result;
use faer::Mat;
use ndarray::{Array2, s};
use rayon::prelude::*;

use super::{centred, slice_of_rows};
use crate::core::Graph;
use crate::numerics::by_row::{add_row, change_rows, from_rows, row_of, select_rows};
use crate::numerics::dense::{cross, ridge, times};
use crate::numerics::simd::{dot, squared_distance};

const MOST_PAIRS: usize = 60_000;
const PAIRS_PER_SLICE: usize = 5000;
/// Pairs are alike if they are among this share that differ least in so many components, depth's directions aside.
const ALIKE_SHARE: f64 = 0.3;
const LEADING: usize = 15;
const ROUNDS: usize = 3;
/// The slices share their slopes if the mean cosine between their own is at least this.
const AGREEMENT: f32 = 0.8;

pub struct Depth<'a> {
    /// Each spot's log depth and its square, centred in its slice.
    terms: Array2<f32>,
    slices: &'a [Vec<usize>],
    graph: &'a Graph,
}

impl<'a> Depth<'a> {
    pub fn new(depths: Option<&[f64]>, slices: &'a [Vec<usize>], graph: &'a Graph) -> Self {
        let logged = |(row, _): (usize, usize)| depths.map_or(0.0, |depths| depths[row].max(0.0).ln_1p() as f32);
        let mut terms = centred(Array2::from_shape_fn((graph.rows(), 2), logged), slices).0;
        terms.column_mut(1).mapv_inplace(|value| value * value);
        Self { terms: centred(terms, slices).0, slices, graph }
    }

    /// The slopes for all slices, if their own agree.
    ///
    /// Where they do not, they are a deep cell type's, with each slice's batch effect on it. Removing their mean would
    /// leave just the batch effect, and that type would then be matched with another.
    pub fn shared_slopes(&self, components: &Array2<f32>) -> Result<Option<Array2<f32>>> {
        let own = self.own_slopes(components)?;
        let (mut directions, mut count) = (vec![0.0; components.ncols()], 0.0);
        for linear in own.iter().map(|slopes| row_of(slopes, 0)).filter(|linear| dot(linear, linear) > 0.0) {
            add_row(&mut directions, dot(linear, linear).sqrt().recip(), linear);
            count += 1.0;
        }
        let agree = count < 2.0 || dot(&directions, &directions) - count >= AGREEMENT * count * (count - 1.0);
        agree.then(|| self.slopes(components, 0..self.graph.rows(), MOST_PAIRS)).transpose()
    }

    /// Without `shared` slopes, each slice's own are measured.
    pub fn remove(&self, components: &mut Array2<f32>, shared: Option<&Array2<f32>>) -> Result<()> {
        let own = if shared.is_some() { Vec::new() } else { self.own_slopes(components)? };
        let slice_of = slice_of_rows(self.slices);
        change_rows(components, |row, values| {
            let slopes = shared.unwrap_or_else(|| &own[slice_of[row]]);
            for (term, value) in row_of(&self.terms, row).iter().enumerate() {
                add_row(values, -value, row_of(slopes, term));
            }
        });
        Ok(())
    }

    fn own_slopes(&self, components: &Array2<f32>) -> Result<Vec<Array2<f32>>> {
        self.slices.par_iter().map(|rows| self.slopes(components, rows.iter().copied(), PAIRS_PER_SLICE)).collect()
    }

    fn slopes(
        &self,
        components: &Array2<f32>,
        rows: impl Iterator<Item = usize> + Clone,
        most_pairs: usize,
    ) -> Result<Array2<f32>> {
        let stride = rows.clone().map(|row| self.graph.row(row).len()).sum::<usize>() / most_pairs + 1;
        let links = rows.flat_map(|row| self.graph.row(row).iter().map(move |&other| (row, other as usize)));
        let (own, other): (Vec<usize>, Vec<usize>) = links.filter(|(row, other)| row != other).step_by(stride).unzip();
        let [terms, gaps] = [&self.terms, components].map(|values| {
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
}
