//! The graph of stages.

mod integration;
mod interpretation;
mod reduction;

use super::plan::Plan;
use super::task::Task;

/// The tasks in order. Those of one phase do not depend on each other.
pub fn phases(plan: &Plan) -> Vec<Vec<Task>> {
    let mut phases = if plan.steps.counts { reduction::phases(plan) } else { Vec::new() };
    phases.extend(integration::tasks(plan).into_iter().map(|task| vec![task]));
    phases.extend(interpretation::phases(plan));
    phases
}
