//! Small pieces of text that the writers share.

use std::fmt::Display;

pub const NOTICE: &str = "Written by `make workflows` from src/pipeline/. Edits here are lost.";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The items on lines of their own, indented by this many levels. Blank lines stay blank.
pub fn indented<T: Display>(levels: usize, items: impl IntoIterator<Item = T>) -> String {
    let indent = |line: &str| if line.is_empty() { String::new() } else { "    ".repeat(levels) + line };
    joined(joined(items, "\n").split('\n').map(indent), "\n")
}

/// As a string of Python, YAML or JSON.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
