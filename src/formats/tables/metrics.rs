//! `metrics.parquet`: a row per score.

use arrow::datatypes::Float64Type;

use super::Columns;
use crate::core::Score;

/// `scores` pairs each score with the name of the embedding that it judges.
pub fn columns(scores: &[(&str, Score)]) -> Columns {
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
