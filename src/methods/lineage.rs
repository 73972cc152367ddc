//! How groups of spots are connected, and which way development runs.

mod cytotrace;
mod paga;
mod richness;

pub use cytotrace::{SMOOTHED_SPOTS, cytotrace, transitions};
pub use paga::paga;
pub use richness::{Richness, Visit};
