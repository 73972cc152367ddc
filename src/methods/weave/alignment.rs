//! Moves a slice onto the tissue that is already in place.
//!
//! Slices differ in composition as well as by batch, so their means are not simply made equal. The slice starts where
//! its composition most likely puts it. Then mutual nearest neighbours (Haghverdi et al. 2018) fit an affine map, so
//! a domain that only one side has does not pull.

use anyhow::Result;
use faer::Mat;
use ndarray::{Array1, Array2, Axis};

use super::evening::{evened, usual_square};
use super::slice::{Slice, TISSUE_ODDS};
use crate::core::Graph;
use crate::numerics::by_row::{beside, centre, row_of, select_rows};
use crate::numerics::dense::{cross, ridge, times, trace, widened};
use crate::numerics::nearest::roughly_nearest;
use crate::numerics::random::{Random, sample_rows};
use crate::numerics::simd::squared_distance;
use crate::numerics::statistics::median;

/// The spots of a slice that are matched. The tissue in place has twice as many.
pub const ANCHORS: usize = 1000;
/// Two spots match if each is among this many nearest of the other.
const MATCHES: usize = 6;
/// A match is far if it is this many times as long as the median.
const FAR: f64 = 2.0;
pub const ROUNDS: usize = 4;
/// The ridge on the map's linear part under a large batch effect, as a share of an axis's variance.
const STIFFNESS: f64 = 0.4;
/// Two tissues share their pattern from this RV coefficient (Robert and Escoufier 1976) on.
const LEAST_RV: f64 = 0.1;

/// How a slice relates to the tissue that it is aligned with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    Related,
    /// It has no pattern in common with that tissue by which to check its place.
    Unchecked,
    /// It lies far off and has other patterns. It is not aligned.
    Unrelated,
}

/// A long match is either a domain with a batch effect of its own, or a new domain paired with one that the slice lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// Every match pulls, since a domain that is left behind would be split by slice.
    All,
    /// Far matches are dropped, since new tissue that is pulled in would get a wrong name.
    Cautious,
}

/// The tissue in place.
pub struct Target<'a> {
    axes: &'a Array2<f32>,
    /// Its mean components.
    origin: Array1<f32>,
    /// A sample of its spots, less `centre`.
    anchors: Array2<f32>,
    centre: Array1<f32>,
    pub covariance: Mat<f64>,
}

/// How a slice's mean differs from the target's.
pub struct Offset {
    pub kinship: Kinship,
    /// Where the slice's mean starts.
    start: Array1<f32>,
    /// The squared batch effect, over the target's variance.
    pub size: f64,
}

impl<'a> Target<'a> {
    pub fn new(axes: &'a Array2<f32>, origin: Array1<f32>, mut anchors: Array2<f32>) -> Self {
        let centre = centre(&mut anchors);
        let covariance = cross(&anchors, &anchors) / anchors.nrows() as f64;
        Self { axes, origin, anchors, centre, covariance }
    }

    /// Composition moves a mean along the directions in which the tissue varies; a batch moves it in any.
    pub fn offset(&self, slice: &Slice) -> Result<Offset> {
        let gap = &slice.mean - &self.origin;
        let (on_axes, square) = (gap.dot(self.axes), f64::from(gap.dot(&gap)));
        let of_tissue = &self.covariance * TISSUE_ODDS;
        let pulled = &of_tissue * widened(&on_axes.clone().insert_axis(Axis(1)));
        let composition = ridge(of_tissue, &pulled, |_| square)?.remove_axis(Axis(1));
        let batch = &on_axes - &composition;
        let off_axes = (square - f64::from(on_axes.dot(&on_axes))).max(0.0);
        let size = (off_axes + f64::from(batch.dot(&batch))) / trace(&self.covariance).max(1e-30);
        let kinship = match (slice.pattern.is_absent(), self.shares_pattern(slice)) {
            (false, true) => Kinship::Related,
            (false, false) if size > 1.0 => Kinship::Unrelated,
            _ => Kinship::Unchecked,
        };
        Ok(Offset { kinship, start: if kinship == Kinship::Unrelated { on_axes } else { composition }, size })
    }

    /// For each axis, the root of the share of its variance that is not noise. The weakest axis is taken to be all
    /// noise. Many such axes would otherwise drown a distance along the few that tell the domains apart.
    pub fn clarity(&self) -> Array1<f32> {
        let variances = self.anchors.var_axis(Axis(0), 0.0) + f32::MIN_POSITIVE;
        let noise = variances.iter().copied().fold(f32::INFINITY, f32::min);
        variances.mapv(|variance| (1.0 - noise / variance).sqrt())
    }

    fn shares_pattern(&self, slice: &Slice) -> bool {
        let axes = widened(self.axes);
        let product = trace(&(axes.transpose() * slice.tissue() * &axes * &self.covariance));
        product >= LEAST_RV * slice.tissue().norm_l2() * self.covariance.norm_l2()
    }

    /// Moves a slice's centred `points`. Returns the mean distance between matched spots in each round.
    pub fn align(
        &self,
        points: &mut Array2<f32>,
        offset: &Offset,
        matching: Matching,
        random: &mut Random,
    ) -> Result<Vec<f64>> {
        if offset.kinship == Kinship::Unrelated {
            *points += &(&offset.start + &self.centre);
            return Ok(Vec::new());
        }
        let (own, width) = (sample_rows(points, ANCHORS, random), points.ncols());
        let (mut moved, usual_square) = (&own + &offset.start, usual_square(&self.anchors));
        let directions = evened(self.anchors.clone(), usual_square);
        let clarity = self.clarity();
        // A batch that hardly shifts a slice does not bend it either.
        let stiffness = STIFFNESS * (1.0 + 1.0 / offset.size.max(1e-3)) * trace(&self.covariance) / width as f64;
        let (mut map, mut mismatches) = (Array2::zeros((width + 1, width)), Vec::new());
        for _ in 0..ROUNDS {
            let own_directions = evened(moved.clone(), usual_square);
            let mut pairs = mutual(&own_directions, &directions);
            if matching == Matching::Cautious {
                drop_far(&mut pairs, &(own_directions * &clarity), &(&directions * &clarity));
            }
            let (near, far): (Vec<usize>, Vec<usize>) = pairs.into_iter().unzip();
            let (from, to) = (select_rows(&own, &near), select_rows(&self.anchors, &far));
            let distances = (&to - select_rows(&moved, &near)).map_axis(Axis(1), |gap| gap.dot(&gap).sqrt());
            mismatches.push(distances.mean().unwrap_or(0.0).into());
            let terms = with_ones(&from);
            let penalty = |term| if term < width { stiffness * near.len() as f64 } else { 0.0 };
            map = ridge(cross(&terms, &terms), &cross(&terms, &(to - from)), penalty)?;
            moved = &own + times(&with_ones(&own), &map);
        }
        *points += &(times(&with_ones(points), &map) + &self.centre);
        Ok(mismatches)
    }
}

/// The rows of `own` and of `other` that are among each other's nearest.
fn mutual(own: &Array2<f32>, other: &Array2<f32>) -> Vec<(usize, usize)> {
    let nearest = |queries: &Array2<f32>, targets: &Array2<f32>| {
        Graph::regular(queries.nrows(), roughly_nearest(queries, targets, MATCHES.min(targets.nrows())))
    };
    let (there, back) = (nearest(own, other), nearest(other, own));
    there.edges().filter(|&(near, far)| back.row(far).contains(&(near as u32))).collect()
}

fn drop_far(pairs: &mut Vec<(usize, usize)>, own: &Array2<f32>, other: &Array2<f32>) {
    let square = |&(near, far): &(usize, usize)| f64::from(squared_distance(row_of(own, near), row_of(other, far)));
    let limit = FAR * FAR * median(pairs.iter().map(square).collect()).unwrap_or(0.0);
    pairs.retain(|pair| square(pair) <= limit);
}

fn with_ones(points: &Array2<f32>) -> Array2<f32> {
    beside(points, &Array2::ones((points.nrows(), 1)))
}

#[cfg(test)]
mod tests {
    use super::super::slice::tests::square;
    use super::*;
    use crate::numerics::by_row::mean_of_rows;
    use crate::numerics::random::stream;
    use crate::numerics::synthetic::{bands, tissue};

    const WIDTH: usize = 12;

    /// Aligns a slice, shifted by `batch` in two components, with four bands. Also gives how far its mean misses.
    fn aligned(kinds: &[u32], batch: f32) -> (Kinship, f32) {
        let (reference, own) = (tissue(&bands(32, 4), WIDTH, 12.0, 0), tissue(kinds, WIDTH, 12.0, 1));
        let mean = |points: &Array2<f32>| mean_of_rows(points, &(0..points.nrows()).collect::<Vec<_>>());
        let mut shift = Array1::zeros(WIDTH);
        (shift[0], shift[WIDTH - 1]) = (0.2 * batch, batch);
        let (axes, mut slice) = (Array2::eye(WIDTH), square(&own + &shift));
        let target = Target::new(&axes, mean(&reference).into(), reference);
        let offset = target.offset(&slice).unwrap();
        target.align(&mut slice.rest, &offset, Matching::All, &mut stream(0, 0)).unwrap();
        (offset.kinship, squared_distance(&mean(&slice.rest), &mean(&own)).sqrt())
    }

    #[test]
    fn a_batch_effect_goes_and_composition_stays() {
        let mostly_first: Vec<u32> = bands(32, 8).iter().map(|&band| band.saturating_sub(4)).collect();
        for kinds in [bands(32, 4), bands(32, 2), mostly_first] {
            let (kinship, miss) = aligned(&kinds, 15.0);
            assert!(kinship == Kinship::Related && miss < 1.0, "{miss}");
        }
    }

    #[test]
    fn a_slice_of_one_domain_joins_that_domain() {
        let (kinship, miss) = aligned(&[2; 1024], 15.0);
        assert!(kinship == Kinship::Unchecked && miss < 1.0, "{miss}");
    }

    #[test]
    fn other_tissue_stays_where_it_is() {
        let (kinship, miss) = aligned(&bands(32, 3).iter().map(|band| band + 5).collect::<Vec<_>>(), 15.0);
        assert!(kinship == Kinship::Unrelated && (miss - 15.3).abs() < 0.1, "{miss}");
    }
}
