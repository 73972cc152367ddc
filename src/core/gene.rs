//! A gene's place in the genome.

use rustc_hash::FxHashMap;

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

    /// Makes it span `more` too. The result does not depend on the order.
    pub fn widen(&mut self, more: &Self) {
        self.body.start = self.body.start.min(more.body.start);
        self.body.end = self.body.end.max(more.body.end);
        self.is_reverse |= more.is_reverse;
        if (more.name == more.id, &more.name) < (self.name == self.id, &self.name) {
            self.name.clone_from(&more.name);
        }
    }
}

/// What an annotation's lines span, by the gene's identifier, the contig and the transcript. A `gene` line has no transcript.
#[derive(Default)]
pub struct GeneParts(pub FxHashMap<(String, String, Option<String>), Gene>);

impl GeneParts {
    pub fn add(&mut self, transcript: Option<String>, part: Gene) {
        let key = (part.id.clone(), part.body.contig.clone(), transcript);
        self.0.entry(key).and_modify(|known| known.widen(&part)).or_insert(part);
    }

    pub fn merged(mut self, more: Self) -> Self {
        more.0.into_iter().for_each(|((.., transcript), part)| self.add(transcript, part));
        self
    }
}
