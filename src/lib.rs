//! Integration of spatial ATAC and RNA slices.
//!
//! Each layer uses only those listed after it:
//!
//! - [`driver`]: `sliceweave plan` and `sliceweave run`, which wire the stages
//! - [`stages`]: one module per binary: flags, reading, calling, writing
//! - [`formats`]: other tools' files and our own tables (uses only [`core`])
//! - [`methods`]: the science, with no files and no flags
//! - [`numerics`]: products, decompositions, neighbour search, SIMD
//! - [`core`]: the data types

pub mod core;
pub mod driver;
pub mod formats;
pub mod methods;
pub mod numerics;
pub mod stages;
