//! A slice's counts on the common features, from its fragments or from its own matrix.

mod carry_over;
mod cut_sites;
mod fragments;
mod peak_index;

pub use carry_over::{carry_over, destinations};
pub use cut_sites::{LowCounts, halve};
pub use fragments::{FragmentCounter, Rule, Tally, ThreadTally, start_windows};
pub use peak_index::{ContigPeaks, PeakIndex};
