//! A class for each spot, where known.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Spots;

/// Labels as numbers into their sorted names. Names that are all whole numbers sort as numbers.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Labels {
    pub names: Vec<String>,
    pub codes: Vec<Option<u32>>,
}

impl Labels {
    pub fn from_names<S: AsRef<str>>(labels: &[Option<S>]) -> Self {
        let mut names: Vec<&str> =
            labels.iter().flatten().map(AsRef::as_ref).collect::<FxHashSet<_>>().into_iter().collect();
        let are_numbers = names.iter().all(|name| name.parse::<i64>().is_ok());
        names.sort_unstable_by_key(|&name| (name.parse::<i64>().ok().filter(|_| are_numbers), name));
        let numbers: FxHashMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let code = |label: &S| numbers.get(label.as_ref()).copied();
        let codes = labels.iter().map(|label| label.as_ref().and_then(code)).collect();
        Self { names: names.into_iter().map(str::to_owned).collect(), codes }
    }

    /// The slices, in their own order.
    pub fn of_slices(spots: &Spots) -> Self {
        Self { names: spots.samples.clone(), codes: spots.slice.iter().copied().map(Some).collect() }
    }

    /// Each spot is a class of its own.
    pub fn of_barcodes(spots: &Spots) -> Self {
        Self { names: spots.barcodes.clone(), codes: (0..spots.len() as u32).map(Some).collect() }
    }

    pub fn unknown(spots: usize) -> Self {
        Self { names: Vec::new(), codes: vec![None; spots] }
    }

    pub fn name_of(&self, row: usize) -> Option<&str> {
        self.codes[row].map(|code| self.names[code as usize].as_str())
    }

    /// The (row, code) of every labelled spot.
    pub fn known(&self) -> impl Iterator<Item = (usize, u32)> {
        self.codes.iter().enumerate().filter_map(|(row, code)| Some((row, (*code)?)))
    }
}
