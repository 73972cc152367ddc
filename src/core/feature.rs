//! The columns of a count matrix: peaks or genes.

use std::fmt;

use super::Interval;

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Feature {
    pub id: String,
    /// The gene symbol where the input has one, otherwise the identifier.
    pub name: String,
    /// Absent for genes.
    pub interval: Option<Interval>,
}

impl Feature {
    pub fn peak(interval: Interval) -> Self {
        let id = interval.to_string();
        Self { name: id.clone(), id, interval: Some(interval) }
    }

    /// Whether the names merely count from 0 or 1, and so say nothing about what the features are.
    pub fn are_row_numbers<'a>(names: impl Iterator<Item = &'a String> + Clone) -> bool {
        [0, 1].into_iter().any(|first: u64| names.clone().zip(first..).all(|(name, number)| name.parse() == Ok(number)))
    }

    pub fn gene(id: String, name: String) -> Self {
        Self { id, name, interval: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Modality {
    Peaks,
    Genes,
}

impl Modality {
    pub fn of(features: &[Feature]) -> Self {
        if features.iter().all(|feature| feature.interval.is_some()) { Self::Peaks } else { Self::Genes }
    }
}

impl fmt::Display for Modality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Peaks => "peaks",
            Self::Genes => "genes",
        })
    }
}

/// Which of `columns` features any of a slice's own goes to, and so was measured.
pub fn reached(destinations: &[Option<u32>], columns: usize) -> Vec<bool> {
    let mut is_reached = vec![false; columns];
    destinations.iter().flatten().for_each(|&column| is_reached[column as usize] = true);
    is_reached
}

/// Each feature's column once only these are kept.
pub fn places_of_kept(is_kept: &[bool]) -> Vec<Option<u32>> {
    let mut next = 0..;
    is_kept.iter().map(|&is_kept| if is_kept { next.next() } else { None }).collect()
}
