//! Fits a small linear or negative binomial model to one feature.

use statrs::function::gamma::ln_gamma;

/// A column whose pivot falls to this share of its weight follows from the columns before it.
const DEPENDENT: f64 = 1e-11;
/// A fit ends when the next step would lower the deviance by less than this.
const TOLERANCE: f64 = 1e-4;
const MOST_STEPS: usize = 100;
/// A mean below this, fitted to a count of zero, is on its way to zero.
const VANISHED: f64 = 1e-3;

/// A design matrix of full rank. Its last column is the condition's.
pub struct Model {
    /// Each row's replicate.
    pub replicates: Vec<usize>,
    /// Of the condition, and of the baseline.
    pub subjects: [u32; 2],
    /// Whether a side has lost all but one of its subjects, for lack of spots or of a measurement.
    pub has_lone_subject: bool,
    /// Each row's entries that are not zero, by ascending column.
    pub rows: Vec<Vec<(usize, f64)>>,
    pub columns: usize,
}

impl Model {
    pub fn freedom(&self) -> usize {
        self.rows.len() - self.columns
    }

    /// METHOD: patients differ with heavy tails, so what a lone one has would often pass for its condition's.
    pub fn is_replicated(&self) -> bool {
        self.freedom() > 0 && !self.has_lone_subject
    }

    pub fn keep(mut self, columns: &[usize]) -> Self {
        let renumbered = |&(column, value): &(usize, f64)| Some((columns.binary_search(&column).ok()?, value));
        self.rows.iter_mut().for_each(|row| *row = row.iter().filter_map(renumbered).collect());
        Self { columns: columns.len(), ..self }
    }

    /// A row's product with the coefficients of the first columns.
    fn predict(&self, row: usize, coefficients: &[f64]) -> f64 {
        self.rows[row].iter().filter_map(|&(column, value)| Some(value * coefficients.get(column)?)).sum()
    }
}

/// One feature's counts, with the libraries' sizes, and a variance of mean + dispersion x mean².
#[derive(Clone, Copy)]
pub struct Counts<'a> {
    pub model: &'a Model,
    pub counts: &'a [f64],
    pub sizes: &'a [f64],
    pub dispersion: f64,
}

/// Working memory, which also holds the latest fit.
#[derive(Default)]
pub struct Fitter {
    equations: Equations,
    coefficients: Vec<f64>,
    means: Vec<f64>,
}

/// The normal equations of weighted least squares. Elimination passes over zeros, so pairs cost little.
#[derive(Default)]
struct Equations {
    /// The lower triangle, row by row in a square.
    matrix: Vec<f64>,
    /// Zero for a column that follows from earlier ones.
    pivots: Vec<f64>,
    solution: Vec<f64>,
}

impl Equations {
    /// `term` gives a row's weight, and its response times that. Returns the weighted sum of squares that is explained.
    fn solve(&mut self, model: &Model, columns: usize, term: impl Fn(usize) -> (f64, f64)) -> f64 {
        let Self { matrix, pivots, solution } = self;
        for (values, length) in [(&mut *matrix, columns * columns), (&mut *solution, columns), (&mut *pivots, 0)] {
            values.clear();
            values.resize(length, 0.0);
        }
        for (row, entries) in model.rows.iter().enumerate() {
            let (weight, response) = term(row);
            for (place, &(column, value)) in entries.iter().enumerate().take_while(|(_, own)| own.0 < columns) {
                solution[column] += value * response;
                entries[..=place]
                    .iter()
                    .for_each(|&(other, own)| matrix[column * columns + other] += weight * value * own);
            }
        }
        pivots.extend((0..columns).map(|column| matrix[column * columns + column]));
        let mut explained = 0.0;
        for column in 0..columns {
            let pivot = matrix[column * columns + column];
            pivots[column] = if pivot > DEPENDENT * pivots[column] { pivot } else { 0.0 };
            if pivots[column] == 0.0 {
                continue;
            }
            explained += solution[column].powi(2) / pivot;
            for later in column + 1..columns {
                let factor = matrix[later * columns + column] / pivot;
                if factor != 0.0 {
                    for other in column + 1..=later {
                        matrix[later * columns + other] -= factor * matrix[other * columns + column];
                    }
                    solution[later] -= factor * solution[column];
                }
            }
        }
        for column in (0..columns).rev() {
            let known: f64 =
                (column + 1..columns).map(|later| matrix[later * columns + column] * solution[later]).sum();
            solution[column] = if pivots[column] > 0.0 { (solution[column] - known) / pivots[column] } else { 0.0 };
        }
        explained
    }

    fn independent_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.pivots.len()).filter(|&column| self.pivots[column] > 0.0)
    }
}

impl Fitter {
    /// The columns that do not follow from those before them.
    pub fn independent_columns(&mut self, model: &Model) -> Vec<usize> {
        self.equations.solve(model, model.columns, |_| (1.0, 0.0));
        self.equations.independent_columns().collect()
    }

    /// By least squares: the condition's effect, the sum of squares that it explains, and the sum that is left.
    pub fn fit_values(&mut self, model: &Model, values: &[f64]) -> [f64; 3] {
        self.equations.solve(model, model.columns, |row| (1.0, values[row]));
        let Equations { solution, pivots, .. } = &self.equations;
        let left = values.iter().enumerate().map(|(row, value)| (value - model.predict(row, solution)).powi(2)).sum();
        let effect = solution[model.columns - 1];
        [effect, effect * effect * pivots[model.columns - 1], left]
    }

    /// Guesses the coefficients of the model's first `columns`, from the logarithms of the counts.
    pub fn start(&mut self, Counts { model, counts, sizes, dispersion }: Counts<'_>, columns: usize) {
        self.equations.solve(model, columns, |row| {
            let mean = counts[row] + 0.5;
            let weight = mean / (1.0 + dispersion * mean);
            (weight, weight * (mean / sizes[row]).ln())
        });
        self.coefficients.clone_from(&self.equations.solution);
    }

    /// Newton's method, from the present coefficients. Returns what the last step took off the deviance of `means`.
    pub fn converge(&mut self, Counts { model, counts, sizes, dispersion }: Counts<'_>) -> f64 {
        let Self { equations, coefficients, means } = self;
        for _ in 0..MOST_STEPS {
            means.clear();
            means.extend(sizes.iter().enumerate().map(|(row, size)| size * model.predict(row, coefficients).exp()));
            let decrease = equations.solve(model, coefficients.len(), |row| {
                let scale = 1.0 / (1.0 + dispersion * means[row]);
                (means[row] * (1.0 + dispersion * counts[row]) * scale * scale, (counts[row] - means[row]) * scale)
            });
            // Shortened like this, a long step is sure to raise the likelihood (Bach 2010).
            let longest = (0..sizes.len()).map(|row| model.predict(row, &equations.solution).abs()).fold(0.0, f64::max);
            let length = if longest > 1.0 { longest.ln_1p() / longest } else { 1.0 };
            coefficients.iter_mut().zip(&equations.solution).for_each(|(own, step)| *own += length * step);
            if decrease < TOLERANCE {
                return decrease;
            }
        }
        0.0
    }

    /// The condition's, as a natural logarithm.
    pub fn effect(&self) -> f64 {
        self.coefficients[self.coefficients.len() - 1]
    }

    /// Converges, and returns the deviance.
    pub fn deviance(&mut self, data: Counts<'_>) -> f64 {
        let (decrease, dispersion) = (self.converge(data), data.dispersion);
        let term = |(&count, &mean): (&f64, &f64)| {
            let own = if count > 0.0 { count * (count / mean).ln() } else { 0.0 };
            own - (count + 1.0 / dispersion) * (dispersion * (count - mean) / (1.0 + dispersion * mean)).ln_1p()
        };
        (2.0 * data.counts.iter().zip(&self.means).map(term).sum::<f64>() - decrease).max(0.0)
    }

    /// The fit's residual degrees of freedom. Zeros that it matches exactly say nothing of the variance (Lun and Smyth 2017).
    pub fn freedom(&mut self, model: &Model) -> usize {
        let left = self.means.iter().filter(|&&mean| mean > VANISHED).count();
        if left == self.means.len() {
            return model.freedom();
        }
        self.equations.solve(model, model.columns, |row| (f64::from(self.means[row] > VANISHED), 0.0));
        left.saturating_sub(self.equations.independent_columns().count())
    }

    /// Converges, and returns Cox and Reid's adjusted log-likelihood of the dispersion, but for a constant.
    pub fn adjusted_likelihood(&mut self, data: Counts<'_>) -> f64 {
        let (_, dispersion, shape) = (self.converge(data), data.dispersion, 1.0 / data.dispersion);
        let term = |(&count, &mean): (&f64, &f64)| {
            let own = if count > 0.0 { count * (dispersion * mean).ln() } else { 0.0 };
            ln_gamma(count + shape) + own - (count + shape) * (dispersion * mean).ln_1p()
        };
        let likelihood = data.counts.iter().zip(&self.means).map(term).sum::<f64>();
        let weight = |mean: f64| if mean > VANISHED { mean / (1.0 + dispersion * mean) } else { 0.0 };
        self.equations.solve(data.model, data.model.columns, |row| (weight(self.means[row]), 0.0));
        let log_determinant: f64 =
            self.equations.independent_columns().map(|own| self.equations.pivots[own].ln()).sum();
        likelihood - data.counts.len() as f64 * ln_gamma(shape) - 0.5 * log_determinant
    }
}

#[cfg(test)]
mod tests {
    use super::super::Comparison;
    use super::super::comparison::tests::design;
    use super::*;

    fn model(slices: &str) -> Model {
        Comparison::new(&design(slices), 0).unwrap().contrasts[0].model(|_| 1, 1).unwrap()
    }

    #[test]
    fn with_equal_libraries_the_effect_is_the_ratio_of_the_means() {
        let (model, mut fitter) = (model("a1 a2 a3 b4 b5"), Fitter::default());
        for dispersion in [1e-4, 0.1, 5.0] {
            let data = Counts { model: &model, counts: &[0.0, 3.0, 9000.0, 1.0, 5.0], sizes: &[1e6; 5], dispersion };
            fitter.start(data, 2);
            fitter.converge(data);
            assert!((fitter.effect() - (3f64 / 3001.0).ln()).abs() < 1e-3, "{dispersion}");
        }
    }

    #[test]
    fn a_condition_of_zeros_gives_no_freedom() {
        let (model, mut fitter) = (model("a1 a2 a3 b4 b5"), Fitter::default());
        let data = Counts { model: &model, counts: &[0.0, 0.0, 0.0, 70.0, 70.0], sizes: &[1e6; 5], dispersion: 0.1 };
        fitter.start(data, 2);
        assert!(fitter.deviance(data) < 1e-3);
        assert_eq!((model.freedom(), fitter.freedom(&model)), (3, 1));
    }

    #[test]
    fn pairs_are_fitted_by_their_differences() {
        // The differences are 1, 2 and 6.
        let found = Fitter::default().fit_values(&model("a1 a2 a3 b1 b2 b3"), &[10.0, 0.0, -5.0, 11.0, 2.0, 1.0]);
        assert_eq!(found.map(|own| own as f32), [3.0, 13.5, 7.0]);
    }
}
