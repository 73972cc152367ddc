//! How well each slice's labels are predicted from the other slices'.

use std::collections::BTreeSet;

use ndarray::Array2;
use rand::seq::IndexedRandom;

use super::contingency::Contingency;
use super::judge::{Judge, SAMPLE_SIZE, SAMPLED};
use super::mean;
use crate::core::{Outcome, Score};
use crate::methods::annotation::{transfer, voters};
use crate::numerics::random::stream;

type Metric = fn(&Contingency) -> Outcome;

const METRICS: [(&str, Metric); 4] = [
    ("accuracy", |table| Ok(accuracy(table))),
    ("kappa", cohen_kappa),
    ("macro_f1", macro_f1),
    ("weighted_f1", |table| {
        Ok(table.label_sizes.iter().map(|(&label, size)| size * f1(table, label)).sum::<f64>() / table.total)
    }),
];

/// The four scores with each slice held out in turn. The pooled score is their unweighted mean.
pub fn annotation_scores(judge: &Judge<'_>, embedding: &Array2<f32>) -> Vec<Score> {
    let Judge { spots, labels, effort, .. } = *judge;
    let is_large = !effort.limit.allows(labels.known().count());
    let (mut by_slice, voters) = (
        vec![Vec::new(); spots.samples.len()],
        voters(labels, if is_large { effort.limit.0.max(SAMPLE_SIZE) } else { 0 }),
    );
    labels.known().for_each(|(row, label)| by_slice[spots.slice[row] as usize].push((row, label)));
    let hold_out = |(slice, mut own): (u32, Vec<(usize, u32)>)| {
        let others: Vec<_> = voters.iter().copied().filter(|&(row, _)| spots.slice[row] != slice).collect();
        if is_large {
            own = own
                .sample(&mut stream(effort.seed, u64::from(slice)), SAMPLE_SIZE.div_ceil(spots.samples.len()))
                .copied()
                .collect();
        }
        let (rows, truth): (Vec<usize>, Vec<u32>) = own.into_iter().unzip();
        match (rows.is_empty(), others.is_empty()) {
            (true, _) => Err("the slice has no labels"),
            (_, true) => Err("no other slice has labels"),
            _ => Ok(Contingency::of(
                truth.into_iter().zip(transfer(embedding, &others, &rows, effort.voters).iter().map(|vote| vote.label)),
            )),
        }
    };
    let tables: Vec<_> = (0..).zip(by_slice).map(hold_out).collect();
    let mut scores = Vec::new();
    for (name, metric) in METRICS {
        let score =
            |sample, outcome| Score::new("annotation", name, sample, outcome).noting(is_large.then_some(SAMPLED));
        let outcomes: Vec<Outcome> =
            tables.iter().map(|table| table.as_ref().map_err(|&reason| reason).and_then(metric)).collect();
        scores.push(score(None, mean(outcomes.iter().flatten().copied(), "no slice can be predicted from another")));
        scores.extend(spots.samples.iter().zip(outcomes).map(|(sample, outcome)| score(Some(sample), outcome)));
    }
    scores
}

fn correct(table: &Contingency, label: u32) -> f64 {
    table.cells.get(&(label, label)).copied().unwrap_or(0.0)
}

fn predicted(table: &Contingency, label: u32) -> f64 {
    table.cluster_sizes.get(&label).copied().unwrap_or(0.0)
}

fn accuracy(table: &Contingency) -> f64 {
    table.label_sizes.keys().map(|&label| correct(table, label)).sum::<f64>() / table.total
}

fn cohen_kappa(table: &Contingency) -> Outcome {
    let chance = table.label_sizes.iter().map(|(&label, size)| size * predicted(table, label)).sum::<f64>()
        / table.total.powi(2);
    if chance < 1.0 { Ok((accuracy(table) - chance) / (1.0 - chance)) } else { Err("only one label occurs") }
}

fn f1(table: &Contingency, label: u32) -> f64 {
    2.0 * correct(table, label) / (table.label_sizes.get(&label).unwrap_or(&0.0) + predicted(table, label))
}

/// Over the labels that are true or predicted in the slice.
fn macro_f1(table: &Contingency) -> Outcome {
    let occurring: BTreeSet<u32> = table.label_sizes.keys().chain(table.cluster_sizes.keys()).copied().collect();
    Ok(occurring.iter().map(|&label| f1(table, label)).sum::<f64>() / occurring.len() as f64)
}
