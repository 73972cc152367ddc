//! Motif matches in peaks, and chromVAR's deviations (Schep et al. 2017).

mod backgrounds;
mod deviations;
mod scan;
mod summaries;

pub use backgrounds::backgrounds;
pub use deviations::Deviations;
pub use scan::{Scanner, WIDEST_MOTIF, gc_share};
pub use summaries::Summaries;
