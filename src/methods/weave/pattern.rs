//! What spots share with their neighbours, and whether that is more than chance.

use anyhow::Result;
use faer::Mat;
use ndarray::Array2;

use crate::numerics::dense::{cross, eigen, narrowed, trace, whitening};

/// A direction has a pattern if its autocorrelation is this many times the most that chance gives.
const OVER_CHANCE: f64 = 1.5;
const LINKS_PER_COMPONENT: usize = 40;

pub struct Pattern {
    /// The components' covariance.
    pub total: Mat<f64>,
    /// Their covariance with the mean of a spot's neighbours. Noise adds nothing to it.
    pub shared: Mat<f64>,
    links: usize,
}

impl Pattern {
    pub fn new(centred: &Array2<f32>, around: &Array2<f32>, links: usize) -> Self {
        let (spots, shared) = (centred.nrows() as f64, cross(centred, around));
        Self { total: cross(centred, centred) / spots, shared: (&shared + shared.transpose()) / (2.0 * spots), links }
    }

    /// The weighted mean of some patterns of this width.
    pub fn pooled<'a>(parts: impl Iterator<Item = (&'a Self, f64)> + Clone, width: usize) -> Self {
        let all: f64 = parts.clone().map(|(_, weight)| weight).sum();
        let mut pooled = Self { total: Mat::zeros(width, width), shared: Mat::zeros(width, width), links: 0 };
        for (part, weight) in parts {
            pooled.total += &part.total * (weight / all);
            pooled.shared += &part.shared * (weight / all);
            pooled.links += part.links;
        }
        pooled
    }

    /// Whether the spots have neighbours, and share no more with them over all components than chance could give.
    pub fn is_absent(&self) -> bool {
        let chance = 2.0 * self.total.norm_l2() * (2.0 / self.links as f64).sqrt();
        self.links > 0 && trace(&self.shared) <= OVER_CHANCE * chance
    }

    /// The uncorrelated directions that have a pattern, as columns, clearest first. Each is scaled to the variance
    /// that it explains.
    ///
    /// Chance makes neighbours unlike as often as alike, so the most negative autocorrelation shows its size.
    /// Among few components that is unsteady, and the edge of Wigner's semicircle is the floor.
    pub fn directions(&self) -> Result<Mat<f64>> {
        // The leading components are all that few links can vouch for.
        let width = self.total.nrows().min(self.links / LINKS_PER_COMPONENT + 1);
        let (total, shared) = (self.total.submatrix(0, 0, width, width), self.shared.submatrix(0, 0, width, width));
        let floor = 1e-6 * trace(&self.total) / width as f64 + 1e-30;
        let whitening = whitening(&(total + Mat::<f64>::identity(width, width) * floor))?;
        let (autocorrelations, vectors) = eigen(&(&whitening * shared * whitening.transpose()))?;
        let chance = f64::max(-autocorrelations[width - 1], 2.0 * ((width + 1) as f64 / self.links as f64).sqrt());
        let count = autocorrelations.iter().take_while(|&&own| own > OVER_CHANCE * chance).count();
        let mut directions = whitening.transpose() * vectors.subcols(0, count);
        directions.resize_with(self.total.nrows(), count, |_, _| 0.0);
        let explained = &self.total * &directions;
        let lengths: Vec<f64> = explained.col_iter().map(|column| column.norm_l2()).collect();
        Ok(Mat::from_fn(directions.nrows(), count, |row, column| directions[(row, column)] * lengths[column]))
    }

    /// Up to `count` directions that vary most after smoothing, as columns, and about how much they then vary.
    pub fn axes(&self, reach: f64, count: usize) -> Result<(Array2<f32>, Array2<f32>)> {
        let unsmoothed = (1.0 + reach).powi(-2);
        let (variances, vectors) = eigen(&(&self.total * unsmoothed + &self.shared * (1.0 - unsmoothed)))?;
        let count = count.min(variances.len());
        let variances = Array2::from_shape_fn((1, count), |(_, axis)| variances[axis].max(0.0) as f32);
        Ok((narrowed(vectors.subcols(0, count)), variances))
    }
}

#[cfg(test)]
mod tests {
    use super::super::slice::tests::square;
    use crate::numerics::synthetic::{bands, noise, tissue};

    #[test]
    fn noise_has_no_pattern() {
        for (seed, width) in (0..60).zip([1, 2, 10, 100].into_iter().cycle()) {
            assert_eq!(square(noise((900, width), seed)).pattern.directions().unwrap().ncols(), 0, "{seed}");
        }
    }

    #[test]
    fn a_faint_pattern_is_told_from_none() {
        assert!((0..20).all(|seed| square(noise((400, 30), seed)).pattern.is_absent()));
        assert!(!square(tissue(&bands(20, 4), 30, 1.5, 0)).pattern.is_absent());
    }

    #[test]
    fn four_bands_give_three_directions() {
        assert_eq!(square(tissue(&bands(40, 4), 20, 2.0, 0)).pattern.directions().unwrap().ncols(), 3);
    }

    #[test]
    fn a_small_slice_can_show_a_pattern() {
        assert_eq!(square(tissue(&bands(10, 2), 90, 6.0, 0)).pattern.directions().unwrap().ncols(), 1);
    }

    #[test]
    fn smoothing_prefers_a_pattern_to_louder_noise() {
        let mut components = tissue(&bands(40, 2), 6, 2.0, 0);
        components.column_mut(5).mapv_inplace(|value| 3.0 * value);
        let pattern = square(components).pattern;
        let weight_of_noise = |reach| pattern.axes(reach, 1).unwrap().0[(5, 0)].abs();
        assert!(weight_of_noise(0.0) > 0.95 && weight_of_noise(5.0) < 0.2);
    }
}
