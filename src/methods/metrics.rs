//! Scores of an integration. One that is undefined comes with its reason.

mod agreement;
mod connectivity;
mod contingency;
mod judge;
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

use crate::core::{Domains, Outcome, Score};
use labelled::Labelled;

pub use judge::{Effort, Judge};
pub use summary::ranking;

/// In the order of the output. The summary is of the groups before it.
pub const GROUPS: [&str; 7] = ["clustering", "representation", "batch", "summary", "annotation", "mixing", "regions"];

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
