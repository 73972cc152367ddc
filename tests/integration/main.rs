//! Every Rust test, in one binary. `tests/python` has the comparisons with other packages.

// The models are not in the library; see `src/bin/train.rs`.
#[path = "../../src/methods/models/mod.rs"]
mod models;

mod bad_input;
mod counting;
mod driver;
mod fuzz;
mod graph;
mod instinct;
mod numerics;
mod settings;
mod spatialign;
mod support;
mod typed_files;
