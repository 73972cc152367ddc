//! How groups of spots are connected, and which way development runs.

mod cytotrace;
mod paga;

pub use cytotrace::{GeneCorrelations, Potency, transitions};
pub use paga::paga;
