//! What the text of one cell means.

/// A column name without case, spaces or punctuation: `Array Row` is `arrayrow`.
pub fn column_key(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a cell is one of the ways in which R, pandas and Excel write "unknown".
pub fn is_missing(cell: &str) -> bool {
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "#NA", "#NV", "-nan"].contains(&cell)
}

/// Whether a name is that of a row or column of sums, as a spreadsheet has them.
pub fn is_total(name: &str) -> bool {
    ["total", "totals", "grand total", "sum", "total_counts"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// A finite number, with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    cell.replacen(',', ".", 1).parse().ok().filter(|value: &f64| value.abs() < 1e100)
}

/// A whole number that is not negative, also as a data frame spells it.
#[inline]
pub fn integer(cell: &[u8]) -> Option<u64> {
    if (1..16).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
        return Some(cell.iter().fold(0, |value, digit| 10 * value + u64::from(digit - b'0')));
    }
    crate::core::Interval::coordinate(str::from_utf8(cell).ok()?.trim())
}

/// A class's name, if it is known. pandas writes class 1 as `1.0` wherever a column has a gap.
pub fn label(cell: &str) -> Option<String> {
    let cell = &*cell.trim().replace('\u{a0}', " ");
    let whole = cell.strip_suffix(".0").or(cell.strip_suffix(",0")).filter(|whole| whole.parse::<i64>().is_ok());
    (!is_missing(cell)).then(|| whole.unwrap_or(cell).to_owned())
}

/// A spot's class, unless the label says that it has none.
pub fn class(cell: &str) -> Option<String> {
    const NO_CLASS: &[&str] = &[
        "unassigned",
        "notassigned",
        "unlabeled",
        "unlabelled",
        "notlabeled",
        "notlabelled",
        "nolabel",
        "unannotated",
        "notannotated",
        "noannotation",
        "unclassified",
        "notclassified",
        "unidentified",
        "undetermined",
        "undefined",
        "unknown",
        "none",
        "missing",
        "na",
        "nan",
        "null",
    ];
    label(cell).filter(|name| {
        name != "?" && !NO_CLASS.contains(&name.replace([' ', '_', '-', '/'], "").to_lowercase().as_str())
    })
}

/// Yes or no, as any program writes it.
pub fn flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "1" | "1.0" | "1,0" | "true" | "yes" => Some(true),
        "0" | "0.0" | "0,0" | "false" | "no" => Some(false),
        _ => None,
    }
}

/// A field of a large file, without the spaces and quotes around it.
#[inline]
pub fn bare(field: &[u8]) -> &[u8] {
    let field = field.trim_ascii();
    field.strip_prefix(b"\"").and_then(|field| field.strip_suffix(b"\"")).unwrap_or(field)
}
