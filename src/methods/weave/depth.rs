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
use crate::core::model::DepthEffect;
use crate::numerics::by_row::{add_row, change_rows, from_rows, row_of, select_rows};
use crate::numerics::dense::{cross, ridge, times};
use crate::numerics::simd::{dot, squared_distance};

const MOST_PAIRS: usize = 60_000;
/// A slice's own slopes need this many pairs, and use at most this many.
const OWN_PAIRS: [usize; 2] = [1000, 5000];
/// Pairs are alike if they are among this share that differ least in so many components, depth's directions aside.
const ALIKE_SHARE: f64 = 0.3;
const LEADING: usize = 15;
const ROUNDS: usize = 3;
/// The slices share their slopes if the mean cosine between their own is at least this.
const AGREEMENT: f32 = 0.8;

/// With the number of pairs that they rest on. A small slice has none.
type OwnSlopes = Option<(Array2<f32>, usize)>;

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

    /// Measures depth's effect, and removes it.
    ///
    /// Where the slices' own slopes disagree, they are a deep cell type's, with each slice's batch effect on it.
    /// Removing their mean would leave just the batch effect, and that type would then be matched with another.
    pub fn fit_and_remove(&self, components: &mut Array2<f32>) -> Result<DepthEffect> {
        let (own, pooled) = (self.own_slopes(components)?, self.slopes(components, 0..self.graph.rows(), MOST_PAIRS)?);
        let effect = DepthEffect { pooled, is_shared: agreement(&own).is_none_or(|cosine| cosine >= AGREEMENT) };
        self.subtract(components, &effect, &own);
        Ok(effect)
    }

    /// From new slices.
    pub fn remove(&self, components: &mut Array2<f32>, effect: &DepthEffect) -> Result<()> {
        let own = if effect.is_shared { Vec::new() } else { self.own_slopes(components)? };
        self.subtract(components, effect, &own);
        Ok(())
    }

    fn subtract(&self, components: &mut Array2<f32>, effect: &DepthEffect, own: &[OwnSlopes]) {
        let slice_of = slice_of_rows(self.slices);
        change_rows(components, |row, values| {
            let own = own.get(slice_of[row]).and_then(Option::as_ref).filter(|_| !effect.is_shared);
            for (term, value) in row_of(&self.terms, row).iter().enumerate() {
                add_row(values, -value, row_of(own.map_or(&effect.pooled, |(slopes, _)| slopes), term));
            }
        });
    }

    fn own_slopes(&self, components: &Array2<f32>) -> Result<Vec<OwnSlopes>> {
        let of_slice = |rows: &Vec<usize>| {
            let pairs = rows.iter().map(|&row| self.graph.row(row).len().saturating_sub(1)).sum::<usize>();
            let measured =
                || Ok((self.slopes(components, rows.iter().copied(), OWN_PAIRS[1])?, pairs.min(OWN_PAIRS[1])));
            (pairs >= OWN_PAIRS[0]).then(measured).transpose()
        };
        self.slices.par_iter().map(of_slice).collect()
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

/// The mean cosine between two slices' linear slopes, with each slice weighted by its pairs.
fn agreement(own: &[OwnSlopes]) -> Option<f32> {
    let linear = own.iter().flatten().map(|(slopes, pairs)| (row_of(slopes, 0), *pairs as f32));
    let linear: Vec<_> = linear.filter(|(slopes, _)| dot(slopes, slopes) > 0.0).collect();
    let (mut sum, mut weights, mut squares) = (vec![0.0; linear.get(1)?.0.len()], 0.0, 0.0);
    for (slopes, weight) in linear {
        add_row(&mut sum, weight / dot(slopes, slopes).sqrt(), slopes);
        (weights, squares) = (weights + weight, squares + weight * weight);
    }
    Some((dot(&sum, &sum) - squares) / (weights * weights - squares))
}
