//! The tables whose rows are neither a run's spots nor its features.

use arrow_array::types::{Float64Type, Int32Type};

use super::Columns;
use crate::core::Score;

/// `scores` pairs each score with the name of the embedding that it judges.
pub fn metric_columns(scores: &[(&str, Score)]) -> Columns {
    let each = || scores.iter().map(|(_, score)| score);
    Columns::default()
        .strings("embedding", scores.iter().map(|(embedding, _)| Some(embedding)))
        .strings("metric", each().map(|score| Some(score.metric)))
        .strings("group", each().map(|score| Some(score.group)))
        .strings("sample", each().map(|score| score.sample.as_ref()))
        .strings("region", each().map(|score| score.region.as_ref()))
        .numbers::<Float64Type>("value", each().map(|score| score.value))
        .strings("note", each().map(|score| score.note.as_ref()))
}

/// `steps` has each step's stage, and its losses in the order of `names`.
pub fn loss_columns(names: &[&'static str], steps: &[(usize, Vec<Option<f64>>)]) -> Columns {
    let numbered = Columns::default()
        .numbers::<Int32Type>("step", (1..=steps.len() as i32).map(Some))
        .numbers::<Int32Type>("stage", steps.iter().map(|&(stage, _)| Some(stage as i32)));
    let add_loss = |table: Columns, (place, name)| {
        table.numbers::<Float64Type>(name, steps.iter().map(|(_, losses)| losses[place]))
    };
    names.iter().copied().enumerate().fold(numbered, add_loss)
}

/// `domains` has each domain's weight and mean. They all share `covariance`.
pub fn fit_columns(domains: &[(f64, Vec<f64>)], covariance: &[f64]) -> Columns {
    let means = domains.iter().map(|(_, mean)| mean);
    Columns::default()
        .numbers::<Int32Type>("domain", (0..domains.len() as i32).map(Some))
        .numbers::<Float64Type>("weight", domains.iter().map(|&(weight, _)| Some(weight)))
        .lists::<Float64Type>("mean", means.clone().map(Vec::len), means.flatten().copied().collect())
        .lists::<Float64Type>("covariance", domains.iter().map(|_| covariance.len()), covariance.repeat(domains.len()))
}

/// A row for each number of domains, from 1 on.
pub fn choice_columns(log_likelihoods: &[f64], merits: impl Iterator<Item = f64>) -> Columns {
    Columns::default()
        .numbers::<Int32Type>("domains", (1..=log_likelihoods.len() as i32).map(Some))
        .numbers::<Float64Type>("log_likelihood", log_likelihoods.iter().copied().map(Some))
        .numbers::<Float64Type>("merit", merits.map(Some))
}
