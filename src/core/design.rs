//! What a study's slices are: their conditions, subjects and batches.

use anyhow::{Context, Result};

use super::{Variable, examples};

/// Each field has a value for each slice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Design {
    pub samples: Vec<String>,
    /// A slice without one is integrated, but not compared.
    pub conditions: Vec<Option<String>>,
    /// The animal or patient. A slice for which none was named is its own.
    pub subjects: Vec<String>,
    pub batches: Vec<Option<String>>,
    /// The sheet's other columns, under distinct names.
    pub others: Vec<(String, Variable)>,
}

impl Design {
    /// The names of the columns that have a meaning.
    pub const COLUMNS: [&str; 4] = ["sample", "condition", "subject", "batch"];

    /// Whether it says anything but the slices' names.
    pub fn is_given(&self) -> bool {
        self.conditions.iter().chain(&self.batches).any(Option::is_some)
            || self.subjects != self.samples
            || !self.others.is_empty()
    }

    /// The distinct conditions, in the order of the slices.
    pub fn condition_names(&self) -> Vec<&str> {
        super::distinct(self.conditions.iter().flatten().map(String::as_str))
    }

    pub fn conditions_and_batches(&self) -> Self {
        Self { subjects: self.samples.clone(), others: Vec::new(), ..self.clone() }
    }

    /// Every column with its name, those of [`Self::COLUMNS`] first.
    pub fn columns(&self) -> Vec<(String, Variable)> {
        let known = |names: &[String]| names.iter().cloned().map(Some).collect();
        let own: [Vec<_>; 4] =
            [known(&self.samples), self.conditions.clone(), known(&self.subjects), self.batches.clone()];
        let own =
            Self::COLUMNS.into_iter().zip(own).map(|(name, values)| (name.to_owned(), Variable::of_texts(&values)));
        own.chain(self.others.iter().cloned()).collect()
    }

    /// The rows of these slices, in their order.
    pub fn of_samples(&self, samples: &[String]) -> Result<Self> {
        let row_of = |sample: &String| {
            self.samples.iter().position(|own| own == sample).with_context(|| {
                format!("it has no row for sample {sample:?}, only for {}; add one", examples(&self.samples))
            })
        };
        let rows = samples.iter().map(row_of).collect::<Result<Vec<_>>>()?;
        let rows = || rows.iter().copied();
        Ok(Self {
            samples: samples.to_vec(),
            conditions: rows().map(|row| self.conditions[row].clone()).collect(),
            subjects: rows().map(|row| self.subjects[row].clone()).collect(),
            batches: rows().map(|row| self.batches[row].clone()).collect(),
            others: self.others.iter().map(|(name, own)| (name.clone(), own.select(rows().map(Some)))).collect(),
        })
    }
}

/// How one feature, or one group's share of the tissue, differs from the baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub feature: usize,
    pub log2_fold_change: f64,
    /// There is none without replicates.
    pub p: Option<f64>,
    pub adjusted_p: Option<f64>,
    /// Of the condition, and of the baseline.
    pub subjects: [u32; 2],
}

/// All tests of one condition in one group of spots, best first.
#[derive(Clone, Debug)]
pub struct Differences {
    pub group: String,
    pub condition: String,
    pub tests: Vec<Difference>,
}
