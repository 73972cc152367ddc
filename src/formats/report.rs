//! `report.html`: one file that holds its page, its script and its data, and asks the network for nothing.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::seal;

/// Stands near the top of every report.
pub const MARK: &str = "<meta name=\"generator\" content=\"sliceweave\">";

const SCRIPTS: [&str; 6] = [
    include_str!("report/data.js"),
    include_str!("report/figures.js"),
    include_str!("report/maps.js"),
    include_str!("report/charts.js"),
    include_str!("report/conditions.js"),
    include_str!("report/sections.js"),
];

pub fn write(path: &Path, data: &Value) -> Result<()> {
    // Inside a script element, only `<` can end the text or start a comment.
    let data = serde_json::to_string(data)?.replace('<', "\\u003c");
    let page = include_str!("report/page.html").replace("/* style */", include_str!("report/style.css"));
    let page = page.replace("/* script */", &SCRIPTS.concat()).replacen("\"data goes here\"", &data, 1);
    std::fs::write(path, page)?;
    seal::append(path, ["<!-- ", " -->\n"])
}

/// Codes from 1 in the fewest bytes, with 0 for none.
pub fn codes(codes: impl Iterator<Item = Option<u32>>, kinds: usize) -> Value {
    let width = if kinds < 255 { 1 } else { 2 };
    let bytes: Vec<u8> =
        codes.flat_map(|code| code.map_or(0, |code| code + 1).to_le_bytes().into_iter().take(width)).collect();
    json!({ "width": width, "bytes": BASE64_STANDARD.encode(bytes) })
}

/// Values as `steps` equal steps from `low` to `high`, beyond which they are cut off.
pub fn quantised(values: impl Iterator<Item = Option<f64>>, [low, high]: [f64; 2], steps: usize) -> Value {
    let step = |value: f64| {
        (((value - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) * (steps - 1) as f64).round() as u32
    };
    let mut packed = codes(values.map(|value| value.map(step)), steps);
    (packed["low"], packed["high"], packed["steps"]) = (low.into(), high.into(), steps.into());
    packed
}
