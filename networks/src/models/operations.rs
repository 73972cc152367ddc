//! The operations that models are made of. Each starts with its tensor expression, which is also
//! its definition and its test, and goes on to the CPU kernel and that kernel's gradient.

mod activation;
mod affine;
mod attention;
mod contrast;
mod critic;
mod decoder;
mod dropout;
mod edges;
mod losses;
mod normalise;
mod search;
mod sparse;
mod triplet;

pub use activation::Activation;
pub use affine::{add, affine, append_columns};
pub use attention::attend;
pub use contrast::{Contrast, contrast};
pub use critic::{Critic, Rows, Stakes, judge};
pub use decoder::decoding_error;
pub use dropout::{Mask, dropout};
pub use edges::{Edges, edge_products, neighbour_mean, neighbour_sum};
pub use losses::mean_squared_error;
pub use normalise::{VARIANCE_FLOOR, normalise};
pub use search::SearchSpace;
pub use sparse::{SparseRows, sparse_affine};
pub use triplet::triplet_loss;

/// Kernels give each thread blocks of this many rows, which stay in its cache.
const BLOCK_ROWS: usize = 256;
