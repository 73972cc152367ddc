//! Genomic intervals.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use anyhow::{Result, ensure};

use super::examples;

/// A stretch of one contig, 0-based and half-open.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Interval {
    pub contig: String,
    pub start: u64,
    pub end: u64,
}

impl Interval {
    /// Far beyond any genome, and exact as a float.
    pub const LARGEST: u64 = 1_000_000_000_000_000;

    /// Reads `chr1:100-200`, `chr1-100-200` or `chr1_100_200`. The contig may itself hold separators.
    pub fn from_name(name: &str) -> Option<Self> {
        const SEPARATORS: [char; 3] = [':', '-', '_'];
        let (rest, end) = name.rsplit_once(SEPARATORS)?;
        let (contig, start) = rest.rsplit_once(SEPARATORS)?;
        let (start, end) = (Self::coordinate(start)?, Self::coordinate(end)?);
        (!contig.is_empty() && start < end).then(|| Self { contig: contig.to_owned(), start, end })
    }

    /// Reads a coordinate, also as a data frame spells it: `832792.0` or `1e+05`.
    pub fn coordinate(text: &str) -> Option<u64> {
        let value: f64 = text.parse().ok()?;
        ((0.0..Self::LARGEST as f64).contains(&value) && value.fract() == 0.0).then_some(value as u64)
    }

    /// The same bases with `reach` more on each side, as far as the contig's start.
    pub fn widened(&self, reach: u64) -> Self {
        Self { contig: self.contig.clone(), start: self.start.saturating_sub(reach), end: self.end + reach }
    }

    pub fn parts(&self) -> (&str, Range<u64>) {
        (&self.contig, self.start..self.end)
    }

    pub fn width(&self) -> u64 {
        self.end - self.start
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}-{}", self.contig, self.start, self.end)
    }
}

/// The form in which contig names are compared: `chr1` is `1`, and `chrM` is `MT`.
pub fn contig_key(name: &str) -> &str {
    let bare = match name.split_at_checked(3) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("chr") && !rest.is_empty() => rest,
        _ => name,
    };
    if bare == "M" { "MT" } else { bare }
}

pub fn is_mitochondrion(contig: &str) -> bool {
    ["MT", "Mito", "mitochondrion_genome", "MtDNA"].iter().any(|name| name.eq_ignore_ascii_case(contig_key(contig)))
}

/// Refuses a file's intervals if none is on a contig that the peaks have.
pub fn check_contigs<'a>(
    own: impl Iterator<Item = &'a Interval>,
    peaks: impl Iterator<Item = &'a Interval>,
) -> Result<()> {
    let (own, peaks): (BTreeSet<&str>, BTreeSet<&str>) =
        (own.map(|own| &*own.contig).collect(), peaks.map(|peak| &*peak.contig).collect());
    let keys: BTreeSet<&str> = peaks.iter().map(|contig| contig_key(contig)).collect();
    ensure!(
        own.iter().any(|contig| keys.contains(contig_key(contig))),
        "its contigs ({}) match none of the peaks' ({}); give files of the same genome",
        examples(&own),
        examples(&peaks)
    );
    Ok(())
}
