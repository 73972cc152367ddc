//! A domain for every spot.

/// Domains as numbers from 0, without gaps, into their names.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Domains {
    pub names: Vec<String>,
    pub codes: Vec<u32>,
}

impl Domains {
    /// The domains keep the order of their numbers or names.
    pub fn from_values<T: Ord + ToString>(values: &[T]) -> Self {
        let mut distinct: Vec<&T> = values.iter().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let codes = values.iter().map(|value| distinct.partition_point(|other| *other < value) as u32).collect();
        Self { names: distinct.into_iter().map(T::to_string).collect(), codes }
    }
}
