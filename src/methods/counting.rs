//! A slice's counts on the common features, from its fragments or from its own matrix.

mod cut_sites;
mod destinations;
mod fragments;
mod peak_index;

pub use cut_sites::{LowCounts, halve};
pub use destinations::destinations;
pub use fragments::{FragmentCounter, Rule, Tally, ThreadTally, start_windows};
pub use peak_index::{ContigPeaks, PeakIndex};
