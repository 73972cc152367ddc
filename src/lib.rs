//! Integration of spatial ATAC and RNA slices.
//!
//! Each layer uses only those listed after it:
//!
//! - [`launcher`]: the stages' binaries, which hand over to `sliceweave`
//! - [`driver`]: `sliceweave run`, which runs the pipeline on this machine
//! - [`pipeline`]: the graph of stages, a run's plan, and the writers of the two workflows
//! - [`stages`]: one module per binary: flags, reading, calling, writing
//! - [`formats`]: other tools' files and our own tables (uses only [`core`])
//! - [`methods`]: the science, with no files and no flags
//! - [`numerics`]: products, decompositions, neighbour search, SIMD
//! - [`core`]: the data types

pub mod core;
pub mod driver;
pub mod formats;
pub mod launcher;
pub mod methods;
pub mod numerics;
pub mod pipeline;
pub mod stages;
