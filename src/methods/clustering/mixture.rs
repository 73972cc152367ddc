//! A Gaussian mixture with one shared full covariance, fitted by EM as scikit-learn's `tied` model is.
//!
//! With a shared covariance the log-density is linear in the point, up to a term whose mean follows
//! from the scatter matrix. So a round costs O(spots x components x width), not width squared.

use anyhow::{Context, Result};
use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, Side};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::odds::Odds;
use super::{Prior, cluster_count};
use crate::numerics::dense::{flat, flat_mut, product, rows, rows_mut, sum_in_order};
use crate::numerics::kmeans::kmeans;
use crate::numerics::random::stream;

const BLOCK_ROWS: usize = 1024;
const ROUNDS_WITH_PRIOR: usize = 16;

#[derive(Clone, Copy)]
pub struct MixtureRules {
    /// Added to the covariance's diagonal.
    pub regularisation: f64,
    /// EM ends when the mean log-likelihood moves less than this.
    pub tolerance: f64,
    pub max_rounds: usize,
    /// The most rounds of the k-means that a fit starts from.
    pub kmeans_rounds: usize,
}

impl MixtureRules {
    /// scikit-learn's, which the paper uses.
    pub const DEFAULT: Self = Self { regularisation: 1e-6, tolerance: 1e-3, max_rounds: 100, kmeans_rounds: 300 };
}

#[derive(Clone)]
pub struct Mixture {
    pub weights: Vec<f64>,
    /// Components by width.
    pub means: Mat<f64>,
    pub covariance: Mat<f64>,
    /// The mean over spots.
    pub log_likelihood: f64,
    /// Each spot's most probable component, and that probability.
    pub clusters: Vec<u32>,
    pub confidences: Vec<f32>,
}

impl Mixture {
    pub const DEFAULT_STARTS: usize = 10;

    /// The likeliest of the fits from several k-means starts.
    pub fn fit(
        embedding: &Array2<f32>,
        components: usize,
        starts: usize,
        seed: u64,
        rules: &MixtureRules,
    ) -> Result<Self> {
        let fits = Self::fit_each(embedding, components, starts, seed, rules)?;
        fits.into_iter().next().context("there must be at least one start")
    }

    /// All those fits, likeliest first.
    pub fn fit_each(
        embedding: &Array2<f32>,
        components: usize,
        starts: usize,
        seed: u64,
        rules: &MixtureRules,
    ) -> Result<Vec<Self>> {
        let points = Points::new(embedding);
        let single = embedding - &embedding.mean_axis(Axis(0)).unwrap_or_default();
        let fits = (0..starts as u64).into_par_iter().map(|start| {
            points.fit(
                &kmeans(flat(&single), embedding.ncols(), components, rules.kmeans_rounds, &mut stream(seed, start)).1,
                components,
                rules,
            )
        });
        let mut fits: Vec<Self> = fits.collect::<Result<_>>()?;
        fits.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        Ok(fits)
    }

    /// The fit that starts from these clusters.
    pub fn fit_from(embedding: &Array2<f32>, start: &[u32], rules: &MixtureRules) -> Result<Self> {
        Points::new(embedding).fit(start, cluster_count(start), rules)
    }

    /// The same where a spot's prior also depends on its neighbours' shares.
    pub fn refine(
        embedding: &Array2<f32>,
        start: &[u32],
        components: usize,
        prior: &Prior<'_>,
        rules: &MixtureRules,
    ) -> Result<Self> {
        let (points, mut shares) = (Points::new(embedding), one_hot(start, components));
        let mut mixture = points.maximise(&points.sums_of(start, components), rules.regularisation);
        for _ in 1..ROUNDS_WITH_PRIOR {
            mixture = points.maximise(&points.expect(&mut mixture, Some((prior, &mut shares)))?, rules.regularisation);
        }
        points.expect(&mut mixture, Some((prior, &mut shares)))?;
        points.with_local_evidence(mixture, prior)
    }

    /// The components that these clusters make, as they are.
    pub fn of_clusters(embedding: &Array2<f32>, clusters: &[u32], rules: &MixtureRules) -> Self {
        let points = Points::new(embedding);
        points.maximise(&points.sums_of(clusters, cluster_count(clusters)), rules.regularisation)
    }

    /// The same components with given clusters, and the confidence in those.
    pub fn held_to(self, embedding: &Array2<f32>, clusters: Vec<u32>, prior: &Prior<'_>) -> Result<Self> {
        Points::new(embedding).with_local_evidence(Self { clusters, ..self.assign(embedding, None)? }, prior)
    }

    /// What `judge` says of each fit's clusters of other points.
    pub fn judge_each(
        fits: &[Self],
        embedding: &Array2<f32>,
        judge: impl Fn(&[u32]) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        let points = Points::new(embedding);
        let judged = |mut fit: Self| points.expect(&mut fit, None).map(|_| judge(&fit.clusters));
        fits.par_iter().cloned().map(judged).collect()
    }

    /// The same components, with the clusters of other points.
    pub fn assign(&self, embedding: &Array2<f32>, prior: Option<&Prior<'_>>) -> Result<Self> {
        let (points, mut mixture) = (Points::new(embedding), self.clone());
        points.expect(&mut mixture, None)?;
        if let Some(prior) = prior {
            let mut shares = one_hot(&mixture.clusters, self.weights.len());
            for _ in 0..ROUNDS_WITH_PRIOR {
                points.expect(&mut mixture, Some((prior, &mut shares)))?;
            }
            mixture = points.with_local_evidence(mixture, prior)?;
        }
        Ok(mixture)
    }
}

/// Centred points, each followed by a 1, so that one product gives both sums and counts.
struct Points {
    values: Vec<f64>,
    width: usize,
    centre: Vec<f64>,
    /// The mean of x x'.
    scatter: Mat<f64>,
}

impl Points {
    fn new(embedding: &Array2<f32>) -> Self {
        let (count, width) = embedding.dim();
        let centre = embedding.mapv(f64::from).mean_axis(Axis(0)).unwrap_or_default().to_vec();
        let values: Vec<f64> = (flat(embedding).chunks_exact(width))
            .flat_map(|point| point.iter().zip(&centre).map(|(&value, centre)| f64::from(value) - centre).chain([1.0]))
            .collect();
        let (points, mut scatter) = (rows(&values, width + 1).subcols(0, width), Mat::zeros(width, width));
        product(scatter.as_mut(), points.transpose(), points);
        Self { scatter: scatter / count as f64, values, width, centre }
    }

    fn sums_of(&self, start: &[u32], components: usize) -> Vec<f64> {
        let mut sums = vec![0.0; components * (self.width + 1)];
        for (point, &cluster) in self.values.chunks_exact(self.width + 1).zip(start) {
            sums[cluster as usize * (self.width + 1)..].iter_mut().zip(point).for_each(|(sum, value)| *sum += value);
        }
        sums
    }

    fn fit(&self, start: &[u32], components: usize, rules: &MixtureRules) -> Result<Mixture> {
        let mut sums = self.sums_of(start, components);
        let (mut previous, mut converged) = (f64::NEG_INFINITY, false);
        for round in 0.. {
            let mut mixture = self.maximise(&sums, rules.regularisation);
            sums = self.expect(&mut mixture, None)?;
            if converged || round == rules.max_rounds {
                return Ok(mixture);
            }
            converged = (mixture.log_likelihood - previous).abs() < rules.tolerance;
            previous = mixture.log_likelihood;
        }
        unreachable!("the loop ends at the last round")
    }

    /// The prior makes nearly every spot certain. So a spot's confidence is its cluster's probability without
    /// the prior, averaged over the spots around it.
    fn with_local_evidence(&self, mixture: Mixture, prior: &Prior<'_>) -> Result<Mixture> {
        let mut shares = Array2::zeros((self.count(), mixture.weights.len()));
        self.expect(&mut mixture.clone(), Some((prior, &mut shares)))?;
        let shares = prior.smoother.smooth(&shares, 2.0);
        let confidences = mixture
            .clusters
            .iter()
            .enumerate()
            .map(|(row, &own)| shares[(row, own as usize)].clamp(0.0, 1.0))
            .collect();
        Ok(Mixture { confidences, ..mixture })
    }

    fn count(&self) -> usize {
        self.values.len() / (self.width + 1)
    }

    /// The parameters that fit the weighted sums best.
    fn maximise(&self, sums: &[f64], regularisation: f64) -> Mixture {
        let sums = rows(sums, self.width + 1);
        let sizes: Vec<f64> = sums.col(self.width).iter().map(|size| size + 10.0 * f64::EPSILON).collect();
        let weights: Vec<f64> = sizes.iter().map(|size| size / self.count() as f64).collect();
        let means =
            Mat::from_fn(sizes.len(), self.width, |component, column| sums[(component, column)] / sizes[component]);
        let covariance = Mat::from_fn(self.width, self.width, |row, column| {
            let between: f64 = weights
                .iter()
                .enumerate()
                .map(|(component, weight)| weight * means[(component, row)] * means[(component, column)])
                .sum();
            // The second term outweighs rounding where the embedding is large and has flat directions.
            let ridge = if row == column { regularisation + 1e-12 * self.scatter[(row, row)] } else { 0.0 };
            self.scatter[(row, column)] - between + ridge
        });
        let means = self.shifted(&means, 1.0);
        Mixture { weights, means, covariance, log_likelihood: 0.0, clusters: Vec::new(), confidences: Vec::new() }
    }

    fn shifted(&self, means: &Mat<f64>, sign: f64) -> Mat<f64> {
        Mat::from_fn(means.nrows(), self.width, |row, column| means[(row, column)] + sign * self.centre[column])
    }

    /// Fills in the likelihood and the clusters, and returns each component's weighted sums.
    /// With a prior it reads and renews every spot's shares.
    fn expect(&self, mixture: &mut Mixture, field: Option<(&Prior<'_>, &mut Array2<f32>)>) -> Result<Vec<f64>> {
        let (width, components, means) = (self.width, mixture.weights.len(), self.shifted(&mixture.means, -1.0));
        let around = field.as_ref().map(|(prior, shares)| (prior.strength as f32, prior.smoother.around(shares)));
        let cholesky = Llt::new(mixture.covariance.as_ref(), Side::Lower)
            .ok()
            .context("the covariance is singular; raise --regularisation")?;
        let slopes = cholesky.solve(means.transpose());
        let intercept =
            |component: usize| mixture.weights[component].ln() - 0.5 * (means.row(component) * slopes.col(component));
        let linear = Mat::from_fn(width + 1, components, |row, component| {
            if row < width { slopes[(row, component)] } else { intercept(component) }
        });

        (mixture.clusters, mixture.confidences) = (vec![0; self.count()], vec![0.0; self.count()]);
        let renewed: Vec<Option<&mut [f32]>> = match field {
            Some((_, shares)) => flat_mut(shares).chunks_mut(BLOCK_ROWS * components).map(Some).collect(),
            None => (0..self.count().div_ceil(BLOCK_ROWS)).map(|_| None).collect(),
        };
        let likeliest = mixture.clusters.par_chunks_mut(BLOCK_ROWS).zip(mixture.confidences.par_chunks_mut(BLOCK_ROWS));
        let blocks = self.values.par_chunks(BLOCK_ROWS * (width + 1)).zip(likeliest).zip(renewed).enumerate();
        let parts = blocks.map(|(block, ((points, (clusters, confidences)), renewed))| {
            let points = rows(points, width + 1);
            let (mut odds, mut log_density) = (Odds::new(points, linear.as_ref()), 0.0);
            if let Some((strength, around)) = &around {
                log_density -=
                    odds.add_prior(*strength, &flat(around)[block * BLOCK_ROWS * components..], &mixture.weights);
            }
            log_density += odds.normalise(clusters, confidences);
            renewed.into_iter().for_each(|shares| odds.copy_by_spot(shares));
            let mut sums = vec![0.0; components * (width + 1)];
            product(rows_mut(&mut sums, width + 1), odds.matrix(), points);
            sums.push(log_density);
            sums
        });
        let mut sums = sum_in_order(parts.collect());
        let log_determinant: f64 = cholesky.L().diagonal().column_vector().iter().map(|pivot| 2.0 * pivot.ln()).sum();
        let mean_square = cholesky.solve(&self.scatter).diagonal().column_vector().sum();
        let shared = -0.5 * (width as f64 * std::f64::consts::TAU.ln() + log_determinant + mean_square);
        mixture.log_likelihood = sums.pop().unwrap_or(0.0) / self.count() as f64 + shared;
        Ok(sums)
    }
}

fn one_hot(clusters: &[u32], components: usize) -> Array2<f32> {
    Array2::from_shape_fn((clusters.len(), components), |(row, component)| {
        f32::from(clusters[row] as usize == component)
    })
}
