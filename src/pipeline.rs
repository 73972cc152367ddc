//! The graph of stages, and what is made from it: a run's plan and tasks, and the two workflows.

mod graph;
mod idle;
mod options;
mod plan;
mod port;
pub mod request;
pub mod safety;
mod step;
mod task;
pub mod workflows;

pub use plan::Plan;
pub use task::Task;

use crate::stages::harness::Definition;
use crate::stages::simulate_slices::SimulateSlices;

/// Every stage, for the sections of a settings file.
pub fn stages() -> Vec<Definition> {
    [graph::declared().stages(), vec![Definition::of::<SimulateSlices>()]].concat()
}
