//! The loop that every model is trained in.

use anyhow::{Result, ensure};

/// One finished update, for progress and for the table of losses.
pub struct Step {
    /// From 1.
    pub stage: usize,
    /// Unweighted, in the order of the model's names for them, where they apply.
    pub losses: Vec<Option<f64>>,
}

pub trait Model {
    const LOSS_NAMES: &[&str];

    /// The most steps that it will take.
    fn planned_steps(&self) -> usize;

    /// Takes the step of this number, from 0, or gives `None` if learning has ended.
    fn advance(&mut self, number: usize) -> Option<Step>;
}

/// Trains to the end. `report` sees each step with its number, from 1.
pub fn train<M: Model>(model: &mut M, mut report: impl FnMut(usize, &Step)) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for number in 1..=model.planned_steps() {
        let Some(step) = model.advance(number - 1) else { break };
        for (name, loss) in M::LOSS_NAMES.iter().zip(&step.losses) {
            ensure!(
                loss.is_none_or(f64::is_finite),
                "the {name} loss is not finite at step {number}; lower the learning rate, or check the scale of the input"
            );
        }
        report(number, &step);
        steps.push(step);
    }
    Ok(steps)
}
