//! The operations that models are made of. Each starts with its tensor expression, which is also
//! its definition and its test, and goes on to the CPU kernel and that kernel's gradient.

mod activation;
mod affine;
mod attention;
mod critic;
mod edges;
mod losses;
mod search;
mod triplet;

pub use activation::Activation;
pub use affine::{add, affine, append_columns};
pub use attention::attend;
pub use critic::{Critic, Rows, Stakes, judge};
pub use edges::{Edges, neighbour_mean};
pub use losses::mean_squared_error;
pub use search::SearchSpace;
pub use triplet::triplet_loss;

/// Kernels give each thread blocks of this many rows, which stay in its cache.
const BLOCK_ROWS: usize = 256;
