//! Signs that an input belongs to something else: another slice, tissue, genome or build.

mod genome;
mod positions;
mod spots;
mod totals;

pub use genome::{Clumping, ContigEnds, Islands, chance_in_peaks, starts_on_peaks};
pub use positions::{Arrangement, arrangements, tissue_mismatch};
pub use spots::{fingerprint, sharing_spots, starved_slices};
pub use totals::{Comparison, Stranger, Totals, zero_filled};

/// How far some evidence goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Suggestive,
    Conclusive,
}

/// An estimate this many standard errors from a bound is taken to be beyond it.
const SURE: f64 = 3.0;

/// Whether two lists of genes, of which `common` are in both, seem to be of different species or ways of naming.
///
/// METHOD: a panel lies mostly within a collection of sets, and a few sets mostly within a transcriptome. Even a
/// partial annotation, full of unnamed genes, has one in twenty in any collection of its species.
pub fn foreign_names(common: usize, lengths: [usize; 2]) -> Option<Strength> {
    const LONG: usize = 1000;
    let shorter = lengths[0].min(lengths[1]);
    let strength = if common == 0 || (shorter >= LONG && 50 * common < shorter) {
        Strength::Conclusive
    } else {
        Strength::Suggestive
    };
    (20 * common < shorter).then_some(strength)
}
