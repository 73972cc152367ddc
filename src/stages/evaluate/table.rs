//! The pooled scores as text: a row per metric, and a column per embedding with the best first.

use crate::core::Score;

const NAME_WIDTH: usize = 26;

/// An embedding's name and its pooled scores.
type Column<'a> = (String, Vec<&'a Score>);

/// Every embedding has the same pooled metrics in the same order.
pub fn render(names: &[String], scores: &[Vec<Score>]) -> String {
    let mut columns: Vec<Column<'_>> = (names.iter().zip(scores))
        .map(|(name, scores)| {
            (name.replace(char::is_control, " "), scores.iter().filter(|score| score.sample.is_none()).collect())
        })
        .collect();
    columns.sort_by_key(|(_, scores)| {
        scores.iter().find(|score| score.metric == "rank").and_then(|rank| rank.value).map(|rank| rank as usize)
    });
    let line = |start: &str, cell: &dyn Fn(&Column<'_>) -> String, note: &str| {
        let cells: String = columns
            .iter()
            .map(|column| format!("  {:>width$}", cell(column), width = column.0.chars().count().max(7)))
            .collect();
        format!("{start:<NAME_WIDTH$}{cells}  {note}").trim_end().to_owned() + "\n"
    };
    let mut text = line("", &|(name, _)| name.clone(), "");
    let first = &columns[0].1;
    for (row, score) in first.iter().enumerate() {
        if row == 0 || first[row - 1].group != score.group {
            text += &format!("{}\n", score.group);
        }
        let decimals = if ["rank", "join_count"].contains(&score.metric) { 0 } else { 3 };
        let note = columns.iter().find_map(|(_, scores)| scores[row].note.as_deref());
        let value =
            |(_, scores): &Column<'_>| scores[row].value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"));
        text += &line(&format!("  {}", score.metric), &value, note.unwrap_or(""));
    }
    text
}
