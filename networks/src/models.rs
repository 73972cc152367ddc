//! The neural models.
//!
//! A model is written once, on tensors, in terms of a few [`operations`]. Each operation has a short
//! tensor expression, which a GPU runs, and a fused kernel for the CPU. The [`engine`] picks one.

pub mod engine;
pub mod instinct;
pub mod operations;
mod patches;
pub mod spatialign;
