//! A gene's place in the genome.

use super::Interval;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gene {
    pub body: Interval,
    pub id: String,
    pub name: String,
    pub is_reverse: bool,
}

impl Gene {
    /// The first base that is transcribed.
    pub fn start_site(&self) -> u64 {
        if self.is_reverse { self.body.end - 1 } else { self.body.start }
    }
}
