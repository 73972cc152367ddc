//! What the text of one cell means.

/// A column name without case, spaces or punctuation: `Array Row` is `arrayrow`.
pub fn column_key(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a cell is one of the ways in which R, pandas and Excel write "unknown".
pub fn is_missing(cell: &str) -> bool {
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"].contains(&cell)
}

/// A finite number, with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    cell.replacen(',', ".", 1).parse().ok().filter(|value: &f64| value.abs() < 1e100)
}

/// A class's name, if it is known. pandas writes class 1 as `1.0` wherever a column has a gap.
pub fn label(cell: &str) -> Option<String> {
    let cell = cell.trim();
    let whole = cell.strip_suffix(".0").or(cell.strip_suffix(",0")).filter(|whole| whole.parse::<i64>().is_ok());
    (!is_missing(cell)).then(|| whole.unwrap_or(cell).to_owned())
}
