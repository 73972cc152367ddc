//! INSTINCT's group scores and final score, and the ranking of embeddings by them.

use super::mean;
use crate::core::Score;

const GROUP: &str = "summary";
const GROUPS: [(&str, &str); 3] =
    [("clustering", "clustering_score"), ("representation", "representation_score"), ("batch", "batch_score")];
/// Embeddings are ranked by the first of these that all of them have.
const RANKED_BY: [&str; 3] = ["final_score", "lisi_f1", "ilisi"];

/// Each group's mean over its defined metrics, and the mean of the three groups.
pub fn group_scores(scores: &[Score]) -> Vec<Score> {
    let of_group = |(group, name): (&str, &'static str)| {
        let (defined, undefined): (Vec<&Score>, Vec<&Score>) = scores
            .iter()
            .filter(|score| score.group == group && score.sample.is_none())
            .partition(|score| score.value.is_some());
        let left_out = format!("without {}", undefined.iter().map(|score| score.metric).collect::<Vec<_>>().join(", "));
        let outcome = mean(defined.iter().filter_map(|score| score.value), "none of the group's metrics is defined");
        Score::new(GROUP, name, None, outcome).noting((!undefined.is_empty()).then_some(&left_out))
    };
    let groups = GROUPS.map(of_group);
    let sum: Option<f64> = groups.iter().map(|score| score.value).sum();
    let last = Score::new(
        GROUP,
        "final_score",
        None,
        sum.map(|sum| sum / GROUPS.len() as f64).ok_or("a group's score is undefined"),
    );
    groups.into_iter().chain([last]).collect()
}

/// Each embedding's `rank`, from 1 for the best. Equal embeddings share one.
pub fn ranking(embeddings: &[Vec<Score>]) -> Vec<Score> {
    let values_of = |metric: &str| {
        embeddings
            .iter()
            .map(|scores| scores.iter().find(|score| score.metric == metric)?.value)
            .collect::<Option<Vec<f64>>>()
    };
    let Some((metric, values)) = RANKED_BY.into_iter().find_map(|metric| Some((metric, values_of(metric)?))) else {
        return vec![
            Score::new(GROUP, "rank", None, Err("no overall score is defined for all embeddings"));
            embeddings.len()
        ];
    };
    let rank = |own: &f64| Ok(1.0 + values.iter().filter(|other| *other > own).count() as f64);
    values
        .iter()
        .map(|value| Score::new(GROUP, "rank", None, rank(value)).noting(Some(&format!("by {metric}"))))
        .collect()
}
