//! A class for each spot, where known.

/// Labels as numbers into their sorted names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    pub names: Vec<String>,
    pub codes: Vec<Option<u32>>,
}

impl Labels {
    pub fn from_names<S: AsRef<str>>(labels: &[Option<S>]) -> Self {
        let mut names: Vec<&str> = labels.iter().flatten().map(AsRef::as_ref).collect();
        names.sort_unstable();
        names.dedup();
        let code = |label: &S| names.binary_search(&label.as_ref()).ok().map(|code| code as u32);
        let codes = labels.iter().map(|label| label.as_ref().and_then(code)).collect();
        Self { names: names.into_iter().map(str::to_owned).collect(), codes }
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
