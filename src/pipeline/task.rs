//! One call of one binary.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::plan::Plan;
use super::port::{Naming, Port};
use super::step::{Origin, Step, Wire, all_hold};
use crate::formats::sheet::Sample;
use crate::stages::harness::{Definition, Resources};

pub struct Task {
    pub stage: Definition,
    /// The step's name, and the slice's if it has a task for each.
    pub name: String,
    pub arguments: Vec<OsString>,
    /// The call without its paths: with the inputs' content, this decides the result.
    pub signature: Vec<OsString>,
    pub inputs: Vec<PathBuf>,
    /// A file that must be made first, though the task does not read it.
    pub awaited: Option<PathBuf>,
    pub outputs: Vec<PathBuf>,
    /// The program that the stage hands over to.
    pub other_program: Option<PathBuf>,
    /// The settings that its file holds, as flags.
    settings: Vec<String>,
}

enum Value {
    File(PathBuf),
    Text(OsString),
}

impl Task {
    /// The stage's own estimate, once the inputs exist. A call that it cannot judge is its own to refuse.
    pub fn memory(&self) -> usize {
        let first = std::iter::once(self.stage.name).chain(self.settings.iter().map(String::as_str));
        let matches =
            self.stage.command().try_get_matches_from(first.map(OsString::from).chain(self.arguments.clone()));
        matches.ok().and_then(|matches| (self.stage.call)(&matches).ok()).map_or(0, |call| call.memory(None))
    }

    fn add(&mut self, prefix: &str, path: &OsStr) {
        self.signature.push(prefix.into());
        self.arguments.push([prefix.as_ref(), path].join(OsStr::new("")));
    }

    fn add_word(&mut self, word: impl Into<OsString> + Clone) {
        self.signature.push(word.clone().into());
        self.arguments.push(word.into());
    }

    fn add_value(&mut self, prefix: &str, value: Value) {
        match value {
            Value::Text(text) => self.add_word([prefix.as_ref(), text.as_os_str()].join(OsStr::new(""))),
            Value::File(path) => {
                self.add(prefix, path.as_os_str());
                self.inputs.push(path);
            }
        }
    }
}

impl Plan {
    /// Each comes after those whose outputs it reads.
    pub fn tasks(&self) -> Vec<Task> {
        let of_step = |step: &Step| {
            let mut wires: Vec<(&Wire, Port)> =
                step.wires.iter().map(|wire| (wire, Port::of(&step.stage, wire.flag))).collect();
            wires.sort_by_key(|(_, port)| port.is_operand);
            let slices = if step.is_per_slice { 1 } else { self.samples.len() };
            self.samples.chunks(slices).map(|samples| self.task(step, &wires, samples)).collect::<Vec<_>>()
        };
        self.steps().flat_map(of_step).collect()
    }

    fn task(&self, step: &Step, wires: &[(&Wire, Port)], samples: &[Sample]) -> Task {
        let mut task = Task {
            stage: step.stage,
            name: if step.is_per_slice { format!("{} {}", step.name, samples[0].name) } else { step.name.to_owned() },
            arguments: Vec::new(),
            signature: Vec::new(),
            inputs: Vec::new(),
            awaited: step.awaits.map(|result| self.path_of(self.graph.result(result), &samples[0])),
            outputs: Vec::new(),
            other_program: self.network.clone().filter(|_| step.stage.resources == Resources::Training),
            settings: self.config.flags_of(&step.stage),
        };
        task.add_value("--config=", Value::File(self.folder().join(format!("{}.yaml", step.stage.name))));
        step.switch.into_iter().for_each(|switch| task.add_word(format!("--{switch}")));
        for output in step.outputs.iter().filter(|output| all_hold(&output.conditions, &self.facts)) {
            let samples = if output.is_per_slice() { samples } else { &samples[..1] };
            task.outputs.extend(samples.iter().map(|sample| self.path_of(output, sample)));
            let path = match step.stage.fills.contains(&output.flag) {
                true => self.request.outdir.join(output.top()),
                false => self.path_of(output, &samples[0]),
            };
            task.add(&format!("--{}=", output.flag), path.as_os_str());
        }
        for (wire, port) in wires {
            let flag = if port.is_operand { String::new() } else { format!("--{}=", wire.flag) };
            if port.is_operand {
                task.add_word("--");
            }
            for (sample, value) in self.values(step, wire, samples) {
                match port.naming {
                    Naming::None => task.add_value(&flag, value),
                    Naming::Joined => task.add_value(&format!("{flag}{}=", sample.name), value),
                    Naming::Apart => {
                        task.add_word(format!("--{}", wire.flag));
                        task.add_word(&sample.name);
                        task.add_value("", value);
                    }
                }
            }
        }
        task
    }

    /// What a wire carries to a task of these slices, each value with its slice.
    fn values<'a>(&self, step: &Step, wire: &Wire, samples: &'a [Sample]) -> Vec<(&'a Sample, Value)> {
        let companion = wire.only_with.and_then(|flag| step.wire(flag));
        if !wire.condition.is_none_or(|condition| condition.holds(&self.facts))
            || companion.is_some_and(|companion| self.values(step, companion, samples).is_empty())
        {
            return Vec::new();
        }
        let of_slice = |sample: &'a Sample| {
            let first = wire.origins.iter().map(|&origin| self.values_from(origin, sample)).find(|all| !all.is_empty());
            first.into_iter().flatten().map(move |value| (sample, value))
        };
        let samples = if self.graph.is_per_slice(wire) { samples } else { &samples[..1] };
        samples.iter().flat_map(of_slice).collect()
    }

    fn values_from(&self, origin: Origin, sample: &Sample) -> Vec<Value> {
        match origin {
            Origin::Made(name) if self.graph.makes(name, &self.facts) => {
                vec![Value::File(self.path_of(self.graph.result(name), sample))]
            }
            Origin::Made(name) if !self.graph.result(name).may_be_given => Vec::new(),
            Origin::Made(name) | Origin::Given(name) => {
                self.given.get(name).into_iter().flatten().cloned().map(Value::File).collect()
            }
            Origin::OfPlan(name) => vec![Value::File(self.folder().join(name))],
            Origin::Column(column) => sample.cell(column).map(|file| Value::File(file.into())).into_iter().collect(),
            Origin::Text(column) => sample.cell(column).map(Value::Text).into_iter().collect(),
        }
    }
}
