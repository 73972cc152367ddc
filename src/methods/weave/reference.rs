//! The reference's spots, which give new spots their domains and labels.

use anyhow::Result;
use ndarray::Array2;

use crate::core::model::Reference;
use crate::core::{Domains, Labels};
use crate::methods::annotation::{Vote, vote};
use crate::methods::clustering::{Mixture, MixtureRules, Prior};
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::Neighbours;
use crate::numerics::random::sample_of_classes;

/// A spot's strangeness is its mean distance to this many reference spots.
const NEAREST: usize = 10;
/// The reference's own strangeness is measured on about this many of its spots.
const PROBES: usize = 2000;
/// METHOD: a spot is novel if it is this many times as strange as this quantile of the reference.
const NOVEL: (f32, f64) = (1.25, 0.99);
/// The embedding lies in the unit ball, where distinct domains are about 1 apart.
const LEAST_LIMIT: f32 = 0.2;

pub struct Placement {
    /// The domain and its probability. A novel spot has none.
    pub domain: Option<(u32, f32)>,
    pub label: Option<Vote>,
    /// Above 1 the spot is novel.
    pub novelty: f32,
}

impl Reference {
    /// Of a large study it keeps a sample.
    pub fn new(embedding: &Array2<f32>, domains: Domains, labels: Labels, most_spots: usize) -> Self {
        let rows = sample_of_classes(&domains.codes, most_spots);
        let embedding = select_rows(embedding, &rows);
        let probes: Vec<usize> = (0..rows.len()).step_by(rows.len().div_ceil(PROBES)).collect();
        // A probe finds itself first.
        let mut own = strangeness(&select_rows(&embedding, &probes), &embedding, 1);
        own.sort_by(f32::total_cmp);
        Self {
            limit: (NOVEL.0 * own[(NOVEL.1 * own.len() as f64) as usize]).max(LEAST_LIMIT),
            domains: Domains { codes: rows.iter().map(|&row| domains.codes[row]).collect(), names: domains.names },
            labels: Labels { codes: rows.iter().map(|&row| labels.codes[row]).collect(), names: labels.names },
            embedding,
        }
    }

    pub fn place(&self, embedding: &Array2<f32>, prior: Option<&Prior>, voters: usize) -> Result<Vec<Placement>> {
        let mixture = Mixture::of_clusters(&self.embedding, &self.domains.codes, &MixtureRules::DEFAULT)
            .assign(embedding, prior)?;
        let known: Vec<(usize, u32)> = self.labels.known().collect();
        let votes = if known.is_empty() { Vec::new() } else { vote(embedding, &self.embedding, &known, voters) };
        let place = |(row, distance): (usize, f32)| {
            let is_known = distance <= self.limit;
            Placement {
                domain: is_known.then(|| (mixture.clusters[row], mixture.confidences[row])),
                label: votes.get(row).copied().filter(|_| is_known),
                novelty: distance / self.limit,
            }
        };
        Ok(strangeness(embedding, &self.embedding, 0).into_iter().enumerate().map(place).collect())
    }
}

fn strangeness(queries: &Array2<f32>, reference: &Array2<f32>, skipped: usize) -> Vec<f32> {
    let found = Neighbours::among(queries, reference, NEAREST + skipped);
    let mean = |row| {
        let distances = &found.distances[found.graph.edges_of(row)];
        distances.iter().sum::<f32>() / (distances.len() - skipped).max(1) as f32
    };
    (0..queries.nrows()).map(mean).collect()
}
