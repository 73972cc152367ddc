//! Scores of an integration. One that is undefined comes with its reason.

mod agreement;
mod connectivity;
mod contingency;
mod kbet;
mod labelled;
mod lisi;
mod regions;
mod regression;
mod silhouette;
mod summary;
mod transfer;

use ndarray::Array2;

use crate::core::{Domains, Graph, Labels, Outcome, Score, Spots};
use crate::numerics::nearest::Neighbours;
use labelled::Labelled;

pub use summary::ranking;

/// Enough for LISI's 50, kBET's 49, mAP's 30 and the Leiden graph's 14.
const NEIGHBOURS: usize = 50;
/// All-pairs scores of a large study use about this many spots.
const SAMPLE_SIZE: usize = 30_000;
const SAMPLED: &str = "from a seeded sample of the spots";

#[derive(Clone, Copy)]
pub struct Effort {
    /// Beyond this many spots, neighbours are approximate and all-pairs scores use samples.
    pub exact_up_to: usize,
    /// How many spots of the other slices vote on a held-out spot's label.
    pub voters: usize,
    pub seed: u64,
}

/// What embeddings are judged against.
pub struct Study<'a> {
    pub spots: &'a Spots,
    pub labels: &'a Labels,
    /// The spatial neighbours.
    pub graph: Option<&'a Graph>,
    /// The embedding before integration.
    pub before: Option<&'a Array2<f32>>,
    pub effort: Effort,
}

impl Study<'_> {
    /// Every score of one embedding and its domains.
    pub fn score(&self, embedding: &Array2<f32>, domains: Option<&Domains>) -> Vec<Score> {
        let codes = domains.map(|domains| domains.codes.as_slice());
        let mut scores = agreement::clustering_scores(self.spots, self.labels, codes);

        let nearest = self.nearest(embedding);
        let labelled = Labelled::new(self, embedding, &nearest);
        let labelled = labelled.as_ref().map_err(|&reason| reason);
        let by_neighbours = |group, metric, score: fn(&Labelled<'_>) -> Outcome| {
            Score::new(group, metric, None, labelled.and_then(score))
                .noting(labelled.ok().and_then(|labelled| labelled.nearest.caveat()))
        };
        let by_sample = |group, metric, outcome: Outcome| {
            Score::new(group, metric, None, outcome).noting(labelled.ok().and_then(Labelled::sampling_note))
        };
        let [label_asw, isolated_asw, batch_asw] = labelled.map_or_else(|reason| [Err(reason); 3], silhouette::scores);
        scores.extend([
            by_neighbours("representation", "map", connectivity::mean_average_precision),
            by_sample("representation", "label_asw", label_asw),
            by_sample("representation", "isolated_label_asw", isolated_asw),
            by_sample("representation", "isolated_label_f1", labelled.and_then(connectivity::isolated_label_f1)),
            by_sample("batch", "batch_asw", batch_asw),
            Score::new("batch", "batch_pcr", None, regression::batch_pcr(self.spots, embedding, self.before)),
            by_sample("batch", "kbet", labelled.and_then(kbet::kbet)),
            by_neighbours("batch", "graph_connectivity", connectivity::graph_connectivity),
        ]);
        scores.extend(summary::group_scores(&scores));
        scores.extend(transfer::annotation_scores(self, embedding));
        scores.extend(lisi::scores(self.spots, &nearest, labelled));
        scores.extend(agreement::merged_scores(self.spots, self.labels, codes));
        scores.extend(regions::scores(self.spots, self.graph, domains));
        scores
    }

    fn nearest(&self, points: &Array2<f32>) -> Neighbours {
        if points.nrows() <= self.effort.exact_up_to {
            Neighbours::within(points, NEIGHBOURS)
        } else {
            Neighbours::approximately_within(points, NEIGHBOURS, self.effort.seed)
        }
    }
}

/// The mean, or the reason given if there are no values.
fn mean(values: impl IntoIterator<Item = f64>, if_none: &'static str) -> Outcome {
    weighted_mean(values.into_iter().map(|value| (value, 1.0)), if_none)
}

fn weighted_mean(values: impl IntoIterator<Item = (f64, f64)>, if_none: &'static str) -> Outcome {
    let (sum, weight) =
        values.into_iter().fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    if weight > 0.0 { Ok(sum / weight) } else { Err(if_none) }
}
