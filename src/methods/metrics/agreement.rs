//! How well domains agree with labels, as scikit-learn defines each score.

use std::collections::BTreeMap;

use statrs::function::factorial::ln_binomial;

use super::contingency::Contingency;
use crate::core::{Labels, Score, Spots};

type Metric = fn(&Contingency) -> f64;

const METRICS: [(&str, Metric); 6] = [
    ("ari", adjusted_rand_index),
    ("ami", adjusted_mutual_information),
    ("nmi", |table| share(mutual_information(table), mean_entropy(table))),
    ("fmi", fowlkes_mallows),
    ("completeness", |table| share(mutual_information(table), entropy(&table.cluster_sizes, table.total))),
    ("homogeneity", |table| share(mutual_information(table), entropy(&table.label_sizes, table.total))),
];

/// The six scores over the labelled spots: pooled, then slice by slice.
pub fn clustering_scores(spots: &Spots, labels: &Labels, domains: Option<&[u32]>) -> Vec<Score> {
    pooled_and_per_slice("clustering", &METRICS, spots, labels, domains)
}

/// spatiAlign's ARI after each domain has taken its commonest label. It uses the truth, and rises
/// with the number of domains.
pub fn merged_scores(spots: &Spots, labels: &Labels, domains: Option<&[u32]>) -> Vec<Score> {
    let merged = domains.map(|domains| {
        let mut commonest: BTreeMap<u32, (u32, f64)> = BTreeMap::new();
        for ((label, domain), size) in Contingency::of(labels.known().map(|(row, label)| (label, domains[row]))).cells {
            let best = commonest.entry(domain).or_insert((label, size));
            *best = if size > best.1 { (label, size) } else { *best };
        }
        domains.iter().map(|domain| commonest.get(domain).map_or(0, |best| best.0)).collect::<Vec<_>>()
    });
    pooled_and_per_slice("regions", &[("merged_ari", adjusted_rand_index)], spots, labels, merged.as_deref())
}

fn pooled_and_per_slice(
    group: &'static str,
    metrics: &[(&'static str, Metric)],
    spots: &Spots,
    labels: &Labels,
    domains: Option<&[u32]>,
) -> Vec<Score> {
    let slices = spots.samples.iter().map(|sample| Some(sample.as_str())).zip(spots.rows_by_slice());
    let mut scores = Vec::new();
    for (sample, rows) in [(None, (0..spots.len()).collect())].into_iter().chain(slices) {
        let known: Vec<(usize, u32)> = rows.iter().filter_map(|&row| Some((row, labels.codes[row]?))).collect();
        let table = match domains {
            _ if known.len() < 2 => Err("fewer than two spots have a label"),
            None => Err("there are no domains"),
            Some(domains) => Ok(Contingency::of(known.iter().map(|&(row, label)| (label, domains[row])))),
        };
        scores.extend(metrics.iter().map(|(name, metric)| {
            Score::new(group, name, sample, table.as_ref().map(metric).map_err(|&reason| reason))
        }));
    }
    scores
}

/// A ratio whose denominator vanishes only where the agreement is perfect.
fn share(part: f64, whole: f64) -> f64 {
    if whole.abs() < 1e-12 { 1.0 } else { part / whole }
}

fn pairs<K>(sizes: &BTreeMap<K, f64>) -> f64 {
    sizes.values().map(|size| size * (size - 1.0) / 2.0).sum()
}

fn adjusted_rand_index(table: &Contingency) -> f64 {
    let (in_labels, in_clusters) = (pairs(&table.label_sizes), pairs(&table.cluster_sizes));
    let expected = in_labels * (in_clusters / (table.total * (table.total - 1.0) / 2.0));
    share(pairs(&table.cells) - expected, 0.5 * (in_labels + in_clusters) - expected)
}

fn fowlkes_mallows(table: &Contingency) -> f64 {
    pairs(&table.cells) / (pairs(&table.label_sizes) * pairs(&table.cluster_sizes)).sqrt().max(1.0)
}

fn entropy(sizes: &BTreeMap<u32, f64>, total: f64) -> f64 {
    sizes.values().map(|size| size / total * (total / size).ln()).sum()
}

fn mean_entropy(table: &Contingency) -> f64 {
    0.5 * (entropy(&table.label_sizes, table.total) + entropy(&table.cluster_sizes, table.total))
}

fn information(shared: f64, label_size: f64, cluster_size: f64, total: f64) -> f64 {
    shared / total * (total * shared / (label_size * cluster_size)).ln()
}

fn mutual_information(table: &Contingency) -> f64 {
    let cells = table.cells.iter();
    cells
        .map(|((label, cluster), &shared)| {
            information(shared, table.label_sizes[label], table.cluster_sizes[cluster], table.total)
        })
        .sum::<f64>()
        .max(0.0)
}

/// Chance is the hypergeometric model of Vinh, Epps and Bailey (2010).
fn adjusted_mutual_information(table: &Contingency) -> f64 {
    let total = table.total;
    let mut expected = 0.0;
    for &a in table.label_sizes.values() {
        for &b in table.cluster_sizes.values() {
            // Further than this from its mean, an overlap's probability is below rounding.
            let (mean, reach) = (a * b / total, 30.0 + 12.0 * (a * b / total).sqrt());
            let first = (a + b - total).max(1.0).max((mean - reach).floor());
            let choose = |from: f64, taken: f64| ln_binomial(from as u64, taken as u64);
            let mut log_chance = choose(a, first) + choose(total - a, b - first) - choose(total, b);
            for shared in (first as u64..=a.min(b).min(mean + reach) as u64).map(|shared| shared as f64) {
                expected += log_chance.exp() * information(shared, a, b, total);
                log_chance += ((a - shared) * (b - shared) / ((shared + 1.0) * (total - a - b + shared + 1.0))).ln();
            }
        }
    }
    share(mutual_information(table) - expected, mean_entropy(table) - expected)
}
