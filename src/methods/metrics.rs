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

use std::cell::LazyCell;

use ndarray::Array2;

use crate::core::{Domains, Graph, Labels, Outcome, Score, Spots};
use crate::numerics::nearest::{ExactLimit, Neighbours};
use labelled::Labelled;

pub use summary::ranking;

/// In the order of the output. The summary is of the groups before it.
pub const GROUPS: [&str; 7] = ["clustering", "representation", "batch", "summary", "annotation", "mixing", "regions"];
/// Enough for LISI's 50, kBET's 49, mAP's 30 and the Leiden graph's 14.
const NEIGHBOURS: usize = 50;
/// All-pairs scores of a large study use about this many spots.
const SAMPLE_SIZE: usize = 30_000;
const SAMPLED: &str = "from a seeded sample of the spots";

#[derive(Clone, Copy)]
pub struct Effort {
    /// Beyond this many spots, neighbours are approximate and all-pairs scores use samples.
    pub limit: ExactLimit,
    /// How many spots of the other slices vote on a held-out spot's label.
    pub voters: usize,
    pub seed: u64,
}

/// What embeddings are judged against.
pub struct Judge<'a> {
    pub spots: &'a Spots,
    pub labels: &'a Labels,
    /// The spatial neighbours.
    pub graph: &'a Graph,
    /// The embedding before integration.
    pub before: Option<&'a Array2<f32>>,
    /// Those of [`GROUPS`] that are wanted.
    pub groups: Vec<&'a str>,
    pub effort: Effort,
}

impl Judge<'_> {
    /// The scores of one embedding and its domains, in the groups that are wanted.
    pub fn score(&self, embedding: &Array2<f32>, domains: Option<&Domains>) -> Vec<Score> {
        let codes = domains.map(|domains| domains.codes.as_slice());
        // Each is computed once, if a wanted group needs it.
        let nearest = LazyCell::new(|| self.nearest(embedding));
        let labelled = LazyCell::new(|| Labelled::new(self, embedding, &nearest));
        let labelled = || labelled.as_ref().map_err(|&reason| reason);
        let silhouettes = LazyCell::new(|| labelled().map_or_else(|reason| [Err(reason); 3], silhouette::scores));

        let mut scores = Vec::new();
        for group in GROUPS.into_iter().filter(|group| self.groups.contains(group)) {
            let by_neighbours = |metric, score: fn(&Labelled<'_>) -> Outcome| {
                Score::new(group, metric, None, labelled().and_then(score))
                    .noting(labelled().ok().and_then(|labelled| labelled.nearest.caveat()))
            };
            let by_sample = |metric, outcome| {
                Score::new(group, metric, None, outcome).noting(labelled().ok().and_then(Labelled::sampling_note))
            };
            let more = match group {
                "clustering" => agreement::clustering_scores(self.spots, self.labels, codes),
                "representation" => vec![
                    by_neighbours("map", connectivity::mean_average_precision),
                    by_sample("label_asw", silhouettes[0]),
                    by_sample("isolated_label_asw", silhouettes[1]),
                    by_sample("isolated_label_f1", labelled().and_then(connectivity::isolated_label_f1)),
                ],
                "batch" => vec![
                    by_sample("batch_asw", silhouettes[2]),
                    Score::new(group, "batch_pcr", None, regression::batch_pcr(self.spots, embedding, self.before)),
                    by_sample("kbet", labelled().and_then(kbet::kbet)),
                    by_neighbours("graph_connectivity", connectivity::graph_connectivity),
                ],
                "summary" => summary::group_scores(&scores),
                "annotation" => transfer::annotation_scores(self, embedding),
                "mixing" => lisi::scores(self.spots, &nearest, labelled()),
                _ => [
                    agreement::merged_scores(self.spots, self.labels, codes),
                    regions::scores(self.spots, self.graph, domains),
                ]
                .concat(),
            };
            scores.extend(more);
        }
        scores
    }

    pub fn needs_domains(&self) -> bool {
        ["clustering", "regions"].iter().any(|group| self.groups.contains(group))
    }

    fn nearest(&self, points: &Array2<f32>) -> Neighbours {
        Neighbours::by_size(points, NEIGHBOURS, self.effort.limit, self.effort.seed)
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
