//! Which way round a table of counts lies.

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;
use tracing::info;

use crate::core::{BarcodeIndex, Interval, examples};
use crate::formats::sections::bases_in;

/// What a table has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rows {
    Spots,
    Features,
}

/// The barcodes that have positions decide. Without them, the header over the rows' names and the look of the names do.
pub fn of(down: &[String], across: &[String], by_header: Option<Rows>, placed: &[String]) -> Result<Rows> {
    let index = BarcodeIndex::new(placed);
    let is_placed = |names: &[String]| {
        let found = names.iter().filter(|name| index.find(name.as_bytes()).is_some()).count();
        f64::from(2 * found > names.len().min(placed.len()))
    };
    let header = by_header.map_or(0.0, |rows| if rows == Rows::Spots { 1.0 } else { -1.0 });
    let lead = 4.0 * (is_placed(down) - is_placed(across)) + header + likeness(down) - likeness(across);
    let (rows, spots, features) = match lead {
        0.5.. => (Rows::Spots, down, across),
        ..=-0.5 => (Rows::Features, across, down),
        _ => bail!(
            "cannot tell whether its rows ({}) or its columns ({}) are the spots; give their positions, \
             or say what the rows are with --rows spots or --rows features (`import-slice: {{rows: spots}}`)",
            examples(down),
            examples(across)
        ),
    };
    info!("the table's spots are {} and its features are {}", examples(spots), examples(features));
    Ok(rows)
}

/// From 1 for names that are plainly of spots to -1 for those of genes or peaks.
fn likeness(names: &[String]) -> f64 {
    let share = |is_so: &dyn Fn(&str) -> bool| {
        names.iter().filter(|name| is_so(name)).count() as f64 / names.len().max(1) as f64
    };
    let starts = |name: &str, words: &[&str]| {
        words.iter().any(|word| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
    };
    // Xenium numbers its cells in eight letters.
    let is_xenium = |name: &str| {
        name.split_once('-')
            .is_some_and(|(id, _)| id.len() == 8 && id.bytes().all(|digit| (b'a'..=b'p').contains(&digit)))
    };
    let of_spots = share(&|name| {
        bases_in(name).is_some()
            || is_place(name)
            || is_xenium(name)
            || starts(name, &["cell", "spot", "bin", "bead", "barcode"])
    });
    // Symbols have many different letters, where spots are numbered after a few words.
    let letters: FxHashSet<String> =
        names.iter().map(|name| name.replace(|letter: char| !letter.is_alphabetic(), "")).collect();
    let are_symbols =
        letters.len() > 2 && 5 * letters.len() > names.len() && share(&|name| name.contains(['_', ' '])) < 0.5;
    let of_features = share(&|name| starts(name, &["ens", "gene", "peak"]) || Interval::from_name(name).is_some());
    match () {
        () if of_spots > 0.9 => 1.0,
        () if of_features > 0.9 || are_symbols => -1.0,
        () => 0.0,
    }
}

/// Such as `10x13` or `100_250`.
pub fn is_place(name: &str) -> bool {
    name.split_once(['x', '_']).is_some_and(|(x, y)| x.parse::<f64>().and(y.parse::<f64>()).is_ok())
}
