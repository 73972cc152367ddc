//! Parallel work whose results are too large to hold all at once.

use std::ops::Range;

/// The numbers below `count`, enough at a time to keep every thread busy.
pub fn in_turns(count: usize) -> impl Iterator<Item = Range<usize>> {
    let turn = 8 * rayon::current_num_threads();
    (0..count).step_by(turn).map(move |first| first..count.min(first + turn))
}
