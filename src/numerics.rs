//! Numerical building blocks.
//!
//! Work is split into blocks whose bounds depend only on the input, and partial sums are added in
//! block order, so no result depends on the number of threads.

pub mod by_row;
pub mod dense;
pub mod edges;
mod inverted_file;
pub mod kmeans;
pub mod nearest;
pub mod plane;
pub mod products;
pub mod random;
pub mod simd;
pub mod smoothing;
pub mod statistics;
pub mod svd;
#[doc(hidden)]
pub mod synthetic;
pub mod tiled;
pub mod top_k;
