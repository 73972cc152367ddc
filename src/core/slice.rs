//! One tissue slice with its counts.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Csr, Feature, Modality, Spots};

/// What one count in a peak stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CountRule {
    /// A cut site: each end of a fragment that lies in the peak.
    Insertion,
    /// A fragment with one or both ends in the peak.
    Paired,
    /// A fragment that shares a base with the peak.
    Overlap,
    /// Two cut sites, rounded up: a matrix's approximation of `Paired`.
    Halved,
    /// A fragment, by a rule that the imported matrix does not state.
    Fragment,
}

impl fmt::Display for CountRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Insertion => "cut sites",
            Self::Paired => "paired insertions",
            Self::Overlap => "overlapping fragments",
            Self::Halved => "halved cut sites",
            Self::Fragment => "fragments",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    /// At least one spot, all of one sample.
    pub spots: Spots,
    /// Empty for a slice that has only positions so far.
    pub features: Vec<Feature>,
    /// Spots by features.
    pub counts: Csr<u32>,
    /// Absent for genes, and for an imported matrix until `fragment-count` has looked at it.
    pub rule: Option<CountRule>,
}

impl Slice {
    pub fn sample(&self) -> &str {
        &self.spots.samples[0]
    }

    pub fn modality(&self) -> Modality {
        Modality::of(&self.features)
    }
}
