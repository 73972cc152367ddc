//! Replicates whose sections lie in several batches.
//!
//! METHOD: the linear model gives such a replicate the geometric mean of its batches' effects, by sections. Its counts
//! add up, though, to their arithmetic mean, by depth. The quotient of the two goes into its library's size, feature by
//! feature. It is of second order in the effects, so each batch's plain rate is estimate enough.

use super::{Replicate, Sums};

/// A batch's rate is drawn towards the common one by this many counts.
const PRIOR_COUNT: f64 = 1.0;

/// For the features that the same slices measured.
#[derive(Default)]
pub struct Straddling {
    /// Of each batch.
    depths: Vec<f64>,
    /// A row of the model, with its sections.
    rows: Vec<(usize, Vec<Section>)>,
}

struct Section {
    batch: usize,
    depth: f64,
}

impl Straddling {
    pub fn new<'a>(sums: &Sums, rows: impl Iterator<Item = &'a Replicate>, measured: &[bool]) -> Self {
        let depth = |&slice: &usize| if measured[slice] { sums.depths[slice] } else { 0.0 };
        let section = |slice: &usize| {
            let batch = sums.batches.iter().position(|(slices, _)| slices.contains(slice))?;
            (depth(slice) > 0.0).then(|| Section { batch, depth: depth(slice) })
        };
        let rows = rows.map(|own| own.slices.iter().filter_map(section).collect::<Vec<_>>()).enumerate();
        Self {
            depths: sums.batches.iter().map(|(slices, _)| slices.iter().map(depth).sum()).collect(),
            rows: rows.filter(|(_, own)| own.iter().any(|section| section.batch != own[0].batch)).collect(),
        }
    }

    /// Divides each row's `counts` of these features by the quotient, so that the normalisation does not take it in as well.
    pub fn take_out(&self, sums: &Sums, features: &[usize], counts: &mut [Vec<f64>]) {
        let mut quotients = vec![1.0; counts.len()];
        for (place, &feature) in features.iter().enumerate().filter(|_| !self.rows.is_empty()) {
            quotients.fill(1.0);
            self.scale(sums, feature, &mut quotients);
            counts.iter_mut().zip(&quotients).for_each(|(own, quotient)| own[place] /= quotient);
        }
    }

    /// Changes the rows' `sizes` to those for one feature.
    pub fn scale(&self, sums: &Sums, feature: usize, sizes: &mut [f64]) {
        let total = |batch: usize| sums.batches[batch].1[feature];
        let rate = (0..self.depths.len()).map(total).sum::<f64>() / self.depths.iter().sum::<f64>();
        let effect = |own: &Section| (total(own.batch) + PRIOR_COUNT) / (rate * self.depths[own.batch] + PRIOR_COUNT);
        for (row, sections) in &self.rows {
            let depth: f64 = sections.iter().map(|own| own.depth).sum();
            let added = sections.iter().map(|own| own.depth * effect(own)).sum::<f64>() / depth;
            let modelled = (sections.iter().map(|own| effect(own).ln()).sum::<f64>() / sections.len() as f64).exp();
            sizes[*row] *= added / modelled;
        }
    }
}
