//! A domain for every spot.

/// Domains as numbers from 0, without gaps, into their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domains {
    pub names: Vec<String>,
    pub codes: Vec<u32>,
}

impl Domains {
    /// Each domain is named by its number, and they keep their order.
    pub fn from_numbers<T: Copy + Ord + ToString>(numbers: &[T]) -> Self {
        let mut distinct = numbers.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let codes = numbers.iter().map(|number| distinct.partition_point(|other| other < number) as u32).collect();
        Self { names: distinct.iter().map(T::to_string).collect(), codes }
    }
}
