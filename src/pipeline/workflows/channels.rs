//! A Nextflow module's input channels, on which its writer and that of its callers agree.

use crate::pipeline::options::{Value, options};
use crate::pipeline::step::{Graph, Origin, Output, Step, Wire, key};

pub fn process_name(name: &str) -> String {
    format!("SLICEWEAVE_{}", key(name).to_uppercase())
}

/// One of a module's input channels.
pub enum Channel<'a> {
    /// `[meta, ...]` for each slice.
    Slice(Vec<&'a Wire>),
    File(&'a Wire),
    /// `[names, files]`: of all slices, or of an option that takes several.
    Files(&'a Wire),
    /// A map from slice to text.
    Texts(&'a Wire),
    /// `[flags, files]`
    Tables,
    Switch(&'static str),
    /// Whether to write this output.
    Wanted(&'a Output),
    /// The outputs' names, where the stage's steps differ in nothing else that it could tell them by.
    Names,
    Settings,
}

pub struct Module<'a> {
    pub graph: &'a Graph,
    /// The stage's first step has all the ports that any of them has.
    pub first: &'a Step,
    pub steps: Vec<&'a Step>,
}

impl<'a> Module<'a> {
    pub fn of(graph: &'a Graph, stage: &str) -> Self {
        let steps: Vec<&Step> = graph.steps().filter(|step| step.stage.name == stage).collect();
        Self { graph, first: steps[0], steps }
    }

    pub fn channels(&self) -> Vec<Channel<'a>> {
        let step = self.first;
        let is_of_slice =
            |wire: &&Wire| step.is_per_slice && (self.graph.is_per_slice(wire) || wire.only_with.is_some());
        let (of_slice, others): (Vec<&Wire>, Vec<&Wire>) = step.wires.iter().partition(is_of_slice);
        let of_slice: Vec<&Wire> = of_slice.into_iter().filter(|wire| !is_slice_name(wire)).collect();
        let mut channels = Vec::from_iter(step.is_per_slice.then_some(Channel::Slice(of_slice)));
        for wire in others {
            match wire.origins[0] {
                _ if wire.is_table && matches!(channels.last(), Some(Channel::Tables)) => {}
                _ if wire.is_table => channels.push(Channel::Tables),
                Origin::Text(_) => channels.push(Channel::Texts(wire)),
                _ if self.graph.is_per_slice(wire) || takes_several_files(wire) => channels.push(Channel::Files(wire)),
                _ => channels.push(Channel::File(wire)),
            }
        }
        channels.extend(self.steps.iter().filter_map(|step| step.switch).map(Channel::Switch));
        let optional = step.outputs.iter().filter(|output| !output.conditions.is_empty() && output.only_with.is_none());
        channels.extend(optional.map(Channel::Wanted));
        channels.extend(self.takes_names().then_some(Channel::Names));
        channels.push(Channel::Settings);
        channels
    }

    pub fn takes_names(&self) -> bool {
        self.steps[1..].iter().any(|step| step.switch.is_none())
    }
}

pub fn is_slice_name(wire: &Wire) -> bool {
    wire.origins == [Origin::Text("sample")]
}

pub fn takes_several_files(wire: &Wire) -> bool {
    options().iter().any(|option| {
        option.value == Value::Files && matches!(wire.origins[0], Origin::Given(name) if name == option.name)
    })
}
