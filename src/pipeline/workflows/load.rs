//! A stage's estimate of memory as a straight line in the sizes of its files, which is all that an engine can see.

use clap::{ArgMatches, ValueEnum};

use crate::pipeline::port::Port;
use crate::pipeline::step::{Graph, Origin, Step, Wire};
use crate::stages::harness::{Sizes, with_overhead};
use crate::stages::values::Method;

/// Files may be denser than is assumed below.
const MARGIN: f64 = 1.5;
/// The line goes through the estimates for files of these megabytes.
const FITTED_AT: [usize; 2] = [100, 1000];
/// A file's size says nothing of its features, so this is a large set of peaks.
const FEATURES: usize = 200_000;
const MEGABYTE: usize = 1_000_000;

pub struct Load {
    pub base_megabytes: usize,
    /// The flags whose files count, each with the memory that a byte of them takes.
    pub factors: Vec<(&'static str, f64)>,
}

/// What files of this many bytes may hold, in each of the forms that they may have.
fn contents(graph: &Graph, origin: Origin, bytes: usize) -> Vec<Sizes> {
    let none = || Sizes { features: FEATURES, ..Sizes::default() };
    let counts = |entries| Sizes { spots: entries / 200, entries, largest_slice: entries, ..none() };
    let text = Sizes { text_bytes: bytes, ..none() };
    match origin {
        Origin::Made(name) if graph.result(name).is_per_slice() => vec![counts(bytes)],
        Origin::Made(name) if graph.result(name).suffix() == ".parquet" => {
            vec![Sizes { spots: bytes / 120, numbers: bytes / 4, ..none() }]
        }
        Origin::Column("matrix" | "rna") => vec![counts(bytes / 2), text],
        Origin::Made(_) | Origin::Given(_) | Origin::Column(_) | Origin::OfPlan(_) => vec![text],
        Origin::Text(_) => Vec::new(),
    }
}

/// The calls that the stage accepts with this wire: with no other than it must have, or with all, for each method.
fn calls(step: &Step, wire: &Wire) -> Vec<ArgMatches> {
    let has_methods = step.stage.setting_names().iter().any(|name| name == "method");
    let call = |method: &Method, is_full: bool| {
        let files = step.wires.iter().filter(|own| !matches!(own.origins[..], [Origin::Text("subset")]));
        let flags = files.map(|own| own.flag).chain(step.outputs.iter().map(|output| output.flag));
        let words = flags.filter_map(|flag| {
            let port = Port::of(&step.stage, flag);
            let word = if port.is_operand { "absent file".to_owned() } else { format!("--{flag}=absent file") };
            (is_full || port.is_required || flag == wire.flag).then_some(word)
        });
        let method = has_methods.then(|| format!("--method={method:?}"));
        step.stage
            .command()
            .try_get_matches_from([step.stage.name.to_owned()].into_iter().chain(method).chain(words))
            .ok()
    };
    Method::value_variants().iter().flat_map(|method| [call(method, false), call(method, true)]).flatten().collect()
}

impl Load {
    /// The most that any method needs, with its default settings.
    pub fn of(graph: &Graph, step: &Step) -> Self {
        let (mut fixed, mut factors) = (0.0f64, Vec::new());
        for wire in &step.wires {
            let calls = calls(step, wire);
            let [small, large] = FITTED_AT.map(|megabytes| {
                let sizes = wire.origins.iter().flat_map(|&origin| contents(graph, origin, megabytes * MEGABYTE));
                let most = |sizes| {
                    calls.iter().filter_map(|call| Some((step.stage.call)(call).ok()?.memory(Some(&sizes)))).max()
                };
                sizes.filter_map(most).max().unwrap_or(0) as f64 / MEGABYTE as f64
            });
            let slope = (large - small).max(0.0) / (FITTED_AT[1] - FITTED_AT[0]) as f64;
            fixed = fixed.max(small - slope * FITTED_AT[0] as f64);
            factors.extend((slope > 0.0).then(|| (wire.flag, (10.0 * MARGIN * slope).ceil() / 10.0)));
        }
        let base = fixed + (with_overhead(0, step.stage.resources.threads()) / MEGABYTE) as f64;
        Self { base_megabytes: ((MARGIN * base) as usize).next_multiple_of(50), factors }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_is_the_stages_own_slope_with_the_margin() {
        let graph = crate::pipeline::graph::declared();
        let load = |name: &str| Load::of(&graph, graph.steps().find(|step| step.name == name).unwrap());
        // A count takes 9 bytes, and a spot 250; a byte of fragments takes an eighth of one.
        assert_eq!(load("fragment-count").factors[..2], [("slice", 15.4), ("fragments", 0.2)]);
        for step in graph.steps() {
            assert!(!load(step.name).factors.is_empty(), "{} asks for no more memory for larger inputs", step.name);
        }
    }
}
