//! One slice's components, parted into their mean, what follows depth, and the rest.

use anyhow::Result;
use faer::Mat;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::pattern::Pattern;
use crate::core::model::Weave;
use crate::core::{Graph, Spots};
use crate::numerics::by_row::{add_row, centre, change_rows, row_of, select_rows};
use crate::numerics::dense::{cross, ridge, times, trace, widened};
use crate::numerics::smoothing::Smoother;

/// A shift along an axis is as likely tissue as artefact if its square is this many times the tissue's variance there.
pub const TISSUE_ODDS: f64 = 8.0;

pub struct Input {
    pub components: Array2<f32>,
    /// Each spot's total count.
    pub depths: Option<Vec<f64>>,
    pub graph: Graph,
}

pub struct Slice {
    pub rows: Vec<usize>,
    pub smoother: Smoother,
    pub mean: Array1<f32>,
    /// The components without their mean and without what follows depth.
    pub rest: Array2<f32>,
    pub pattern: Pattern,
    /// Log depth and its square, centred, and how the components follow them.
    depth_terms: Array2<f32>,
    depth_slopes: Array2<f32>,
}

impl Slice {
    pub fn each(spots: &Spots, input: Input) -> Result<Vec<Self>> {
        let slice = |rows: Vec<usize>| {
            let depths = rows.iter().map(|&row| input.depths.as_ref().map_or(0.0, |depths| depths[row]));
            let (components, smoother) =
                (select_rows(&input.components, &rows), Smoother::new(&input.graph.among(&rows)));
            let terms = depth_terms(&depths.collect::<Vec<_>>());
            Self::new(rows, components, terms, smoother)
        };
        spots.rows_by_slice().into_par_iter().map(slice).collect()
    }

    /// Depth differs between domains too. So its slopes come from how spots differ from their neighbours.
    pub fn new(rows: Vec<usize>, mut rest: Array2<f32>, depth_terms: Array2<f32>, smoother: Smoother) -> Result<Self> {
        let mean = centre(&mut rest);
        let (mut around, terms_around) = (smoother.around(&rest), smoother.around(&depth_terms));
        let local = &depth_terms - &terms_around;
        let depth_slopes = ridge(cross(&local, &local), &(cross(&local, &rest) - cross(&local, &around)), |_| 1e-6)?;
        for (values, terms) in [(&mut rest, &depth_terms), (&mut around, &terms_around)] {
            change_rows(values, |row, own| {
                let terms = row_of(terms, row).iter().enumerate();
                terms.for_each(|(term, value)| add_row(own, -value, row_of(&depth_slopes, term)));
            });
        }
        let pattern = Pattern::new(&rest, &around, smoother.links());
        Ok(Self { rows, smoother, mean, rest, pattern, depth_terms, depth_slopes })
    }

    /// Takes a direction of unit length out of the components.
    pub fn leave_out(&mut self, direction: &Array1<f32>) {
        let rest = Array2::eye(direction.len()) - direction * &direction.view().insert_axis(Axis(1));
        (self.mean, self.rest, self.depth_slopes) =
            (self.mean.dot(&rest), times(&self.rest, &rest), times(&self.depth_slopes, &rest));
        let rest = widened(&rest);
        (self.pattern.total, self.pattern.shared) =
            (&rest * &self.pattern.total * &rest, &rest * &self.pattern.shared * &rest);
    }

    /// The spots on the model's axes, smoothed and centred.
    ///
    /// Dense tissue gives deep spots, so along an axis on which the tissue varies far more than depth could make it,
    /// what follows depth is given back.
    pub fn points(&self, model: &Weave) -> Array2<f32> {
        let slopes = widened(&self.depth_slopes);
        let squares = slopes.transpose() * cross(&self.depth_terms, &self.depth_terms) * &slopes;
        let of_depth = (trace(&squares) / self.rows.len() as f64) as f32 + f32::MIN_POSITIVE;
        let kept = (&model.variances * TISSUE_ODDS as f32).mapv(|of_tissue| of_tissue / (of_tissue + of_depth));
        let given_back = times(&self.depth_terms, &(times(&self.depth_slopes, &model.axes) * kept));
        self.smoother.smooth(&(times(&self.rest, &model.axes) + given_back), model.reach)
    }

    /// The covariance of what could show a domain. Without neighbours, noise cannot be told from it.
    pub fn tissue(&self) -> &Mat<f64> {
        if self.smoother.links() > 0 { &self.pattern.shared } else { &self.pattern.total }
    }

    /// The variance that spots do not share with their neighbours.
    pub fn noise(&self) -> f64 {
        trace(&self.pattern.total) - trace(&self.pattern.shared)
    }
}

pub fn depth_terms(depths: &[f64]) -> Array2<f32> {
    let mut terms = Array2::from_shape_fn((depths.len(), 2), |(row, _)| depths[row].max(0.0).ln_1p() as f32);
    centre(&mut terms);
    terms.index_axis_mut(Axis(1), 1).mapv_inplace(|value| value * value);
    centre(&mut terms);
    terms
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::numerics::synthetic::{bands, grid, noise, tissue};

    /// A square slice of one depth.
    pub fn square(components: Array2<f32>) -> Slice {
        let spots = components.nrows();
        let terms = Array2::zeros((spots, 2));
        Slice::new((0..spots).collect(), components, terms, Smoother::new(&grid(spots.isqrt()))).unwrap()
    }

    #[test]
    fn depth_is_removed_but_a_deep_domain_is_not() {
        let kinds = bands(40, 2);
        let logs: Vec<f32> =
            kinds.iter().zip(noise((1600, 1), 1)).map(|(&kind, own)| 6.0 + 2.0 * kind as f32 + own).collect();
        let mut components = tissue(&kinds, 4, 5.0, 0);
        components.column_mut(3).scaled_add(3.0, &Array1::from(logs.clone()));
        let terms = depth_terms(&logs.iter().map(|log| f64::from(log.exp_m1())).collect::<Vec<_>>());
        let slice = Slice::new((0..1600).collect(), components, terms, Smoother::new(&grid(40))).unwrap();
        let variances = slice.rest.var_axis(Axis(0), 0.0);
        assert!((variances[3] - 1.0).abs() < 0.15, "only the unit noise is left: {variances}");
        assert!((variances[1] - 7.25).abs() < 1.0, "the bands' 2.5 squared stay: {variances}");
    }
}
