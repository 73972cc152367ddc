//! One measured figure, or the reason why there is none.

/// A value, or why it is undefined.
pub type Outcome = Result<f64, &'static str>;

#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    pub metric: &'static str,
    pub group: &'static str,
    /// Absent when pooled over slices.
    pub sample: Option<String>,
    /// Absent when pooled over regions.
    pub region: Option<String>,
    pub value: Option<f64>,
    pub note: Option<String>,
}

impl Score {
    pub fn new(group: &'static str, metric: &'static str, sample: Option<&str>, outcome: Outcome) -> Self {
        let (value, note) = (outcome.ok(), outcome.err().map(str::to_owned));
        Self { metric, group, sample: sample.map(str::to_owned), region: None, value, note }
    }

    /// Adds a remark to a score that has a value.
    pub fn noting(mut self, remark: Option<&str>) -> Self {
        if let Some(remark) = remark.filter(|_| self.value.is_some()) {
            self.note = Some(self.note.map_or(remark.to_owned(), |note| format!("{note}; {remark}")));
        }
        self
    }
}
