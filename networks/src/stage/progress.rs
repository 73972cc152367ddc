//! Plain lines, since a workflow engine's log is no terminal: every tenth of the way, or every half minute.

use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::info;

use crate::models::engine::{Model, train};
use sliceweave::formats::tables::{Columns, records};

/// Trains the model, and returns the table of its losses.
pub fn train_aloud<M: Model>(model: &mut M) -> Result<Columns> {
    let (started, mut shown, planned) = (Instant::now(), Instant::now(), model.planned_steps());
    let steps = train(model, |number, step| {
        if number.is_multiple_of(planned.div_ceil(10)) || shown.elapsed() > Duration::from_secs(30) {
            let losses = M::LOSS_NAMES.iter().zip(&step.losses).take(3);
            let losses: Vec<String> =
                losses.filter_map(|(name, loss)| Some(format!("{name} {:.3}", (*loss)?))).collect();
            let seconds = started.elapsed().as_secs_f64();
            info!("step {number}/{planned} (stage {}, {seconds:.0} s): {}", step.stage, losses.join(", "));
            shown = Instant::now();
        }
    })?;
    info!("{} steps took {:.1} s", steps.len(), started.elapsed().as_secs_f64());
    Ok(records::loss_columns(
        M::LOSS_NAMES,
        &steps.into_iter().map(|step| (step.stage, step.losses)).collect::<Vec<_>>(),
    ))
}
