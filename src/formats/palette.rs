//! The colours of classes, which the report and the h5ad share.

/// Okabe and Ito's colours, then Paul Tol's: all are meant for colour-blind readers.
pub const PALETTE: [&str; 20] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288", "#999933", "#882255",
    "#44aa99", "#ffaabb", "#117733", "#aa4499", "#bbcc33", "#663333", "#99ddff", "#ee8866", "#222222", "#eedd88",
];

/// Each class's place in the palette. A domain's goes by its number, so that it is the same for a model and its new slices.
pub fn places(column: &str, classes: &[String]) -> Vec<usize> {
    let numbers: Option<_> = classes.iter().map(|class| class.parse().ok().filter(|_| column == "domain")).collect();
    numbers.unwrap_or_else(|| (0..classes.len()).collect())
}
