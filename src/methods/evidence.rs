//! Signs that an input belongs to something else: another slice, tissue, genome or build.

mod genome;
mod positions;
mod totals;

pub use genome::{Clumping, ContigEnds, Islands, chance_in_peaks, starts_on_peaks};
pub use positions::patternless_slices;
pub use totals::{Comparison, Stranger, Totals, zero_filled};

/// How far some evidence goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Suggestive,
    Conclusive,
}

/// An estimate this many standard errors from a bound is taken to be beyond it.
const SURE: f64 = 3.0;
