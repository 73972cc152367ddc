//! The words in which the graph is declared.

use std::collections::BTreeSet;

use crate::core::Design;
use crate::formats::sheet::Sample;
use crate::stages::harness::{Definition, Stage};
use crate::stages::values::Method;

type Name = &'static str;

/// In an output's path, stands for each slice's name.
pub const SAMPLE: &str = "{sample}";

/// In the plan: the sheet without its files.
pub const DESIGN_FILE: &str = "design.csv";
/// The same with only the conditions and batches, so that no other edit to it costs a training.
pub const CONDITIONS_FILE: &str = "conditions.csv";

/// A name as clap and the workflows spell it.
pub fn key(name: &str) -> String {
    name.replace('-', "_")
}

/// The names of the options that were given, and of the planned conditions that hold.
pub type Facts = BTreeSet<String>;

/// What a condition may depend on. No data file is among it: in a host pipeline those do not exist yet.
pub struct Run<'a> {
    pub method: Method,
    pub samples: &'a [Sample],
    pub design: &'a Design,
    pub options: &'a Facts,
}

impl Run<'_> {
    pub fn has(&self, option: &str) -> bool {
        self.options.contains(option)
    }

    pub fn has_column(&self, column: &str) -> bool {
        self.samples.iter().any(|sample| sample.cell(column).is_some())
    }
}

#[derive(Clone, Copy)]
pub enum Condition {
    /// The run has this option, or lacks it. A workflow engine knows that before there is a plan.
    With(Name),
    Without(Name),
    /// `sliceweave plan` decides it, and tells the engines by this name.
    Planned(Name, fn(&Run<'_>) -> bool),
}

impl Condition {
    pub fn name(&self) -> Name {
        let (Self::With(name) | Self::Without(name) | Self::Planned(name, _)) = self;
        name
    }

    pub fn holds(&self, facts: &Facts) -> bool {
        facts.contains(self.name()) != matches!(self, Self::Without(_))
    }
}

pub fn all_hold(conditions: &[Condition], facts: &Facts) -> bool {
    conditions.iter().all(|condition| condition.holds(facts))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// An earlier step's output.
    Made(Name),
    /// The file or files of one of the run's options.
    Given(Name),
    /// The files in a column of the sheet.
    Column(Name),
    /// The text in a column of the sheet.
    Text(Name),
    /// One of the plan's own files. Every plan writes it anew, so only its content counts.
    OfPlan(Name),
}

/// An edge that ends at one of a stage's flags.
pub struct Wire {
    pub flag: Name,
    pub origins: Vec<Origin>,
    pub condition: Option<Condition>,
    /// Another flag, without whose file this one is left out.
    pub only_with: Option<Name>,
    /// Whether it is one of many optional tables, which a Nextflow module takes together.
    pub is_table: bool,
}

pub struct Output {
    pub flag: Name,
    /// The result's name, by which later steps read it and the Nextflow subworkflow emits it.
    pub name: Name,
    /// Within the folder of results.
    pub path: Name,
    /// Its name among the outputs of its module or rule.
    pub label: Name,
    pub conditions: Vec<Condition>,
    /// The input that it is made from, if the stage refuses either without the other.
    pub only_with: Option<Name>,
    /// Whether the option of the same name takes its place.
    pub may_be_given: bool,
    pub is_compared_by_content: bool,
}

impl Output {
    pub fn is_per_slice(&self) -> bool {
        self.path.contains(SAMPLE)
    }

    pub fn is_folder(&self) -> bool {
        self.is_per_slice() || !self.path.contains('.')
    }

    /// The entry of the folder of results that it is, or lies in.
    pub fn top(&self) -> Name {
        self.path.split('/').next().unwrap_or_default()
    }

    /// What follows the name of the result or the slice, such as `.parquet`.
    pub fn suffix(&self) -> Name {
        self.path.rfind('.').map_or("", |dot| &self.path[dot..])
    }
}

/// A stage, with its ports tied.
pub struct Step {
    pub name: Name,
    pub stage: Definition,
    pub is_per_slice: bool,
    pub conditions: Vec<Condition>,
    pub switch: Option<Name>,
    /// A result that it does not read, but waits for if the run makes it.
    pub awaits: Option<Name>,
    pub wires: Vec<Wire>,
    pub outputs: Vec<Output>,
}

impl Step {
    pub fn once<S: Stage>() -> Self {
        Self {
            name: S::NAME,
            stage: Definition::of::<S>(),
            is_per_slice: false,
            conditions: Vec::new(),
            switch: None,
            awaits: None,
            wires: Vec::new(),
            outputs: Vec::new(),
        }
    }

    pub fn per_slice<S: Stage>() -> Self {
        Self { is_per_slice: true, ..Self::once::<S>() }
    }

    /// For a stage's second step.
    pub fn called(self, name: Name) -> Self {
        Self { name, ..self }
    }

    pub fn when(mut self, conditions: &[Condition]) -> Self {
        self.conditions.extend(conditions);
        self
    }

    pub fn with_switch(self, flag: Name) -> Self {
        Self { switch: Some(flag), ..self }
    }

    /// A change in that result does not make it run again.
    pub fn after(self, result: Name) -> Self {
        Self { awaits: Some(result), ..self }
    }

    pub fn reads<const N: usize>(mut self, flag: Name, origins: [Origin; N]) -> Self {
        self.wires.push(Wire { flag, origins: origins.into(), condition: None, only_with: None, is_table: false });
        self
    }

    pub fn reads_table(self, flag: Name, result: Name) -> Self {
        self.reads(flag, [Origin::Made(result)]).change_wire(|wire| wire.is_table = true)
    }

    /// Each at the flag of its own name.
    pub fn reads_tables(self, results: &[Name]) -> Self {
        results.iter().fold(self, |step, result| step.reads_table(result, result))
    }

    pub fn read_when(self, condition: Condition) -> Self {
        self.change_wire(|wire| wire.condition = Some(condition))
    }

    pub fn read_only_with(self, flag: Name) -> Self {
        self.change_wire(|wire| wire.only_with = Some(flag))
    }

    /// The result is named after the start of its path.
    pub fn writes(mut self, flag: Name, path: Name) -> Self {
        let name = path.split(['/', '.']).next().unwrap_or_default();
        self.outputs.push(Output {
            flag,
            name,
            path,
            label: if self.outputs.is_empty() { name } else { flag },
            conditions: Vec::new(),
            only_with: None,
            may_be_given: false,
            is_compared_by_content: false,
        });
        self
    }

    pub fn known_as(self, name: Name) -> Self {
        self.change_output(|output| (output.name, output.label) = (name, name))
    }

    pub fn emitted_as(self, label: Name) -> Self {
        self.change_output(|output| output.label = label)
    }

    pub fn written_when(self, conditions: &[Condition]) -> Self {
        self.change_output(|output| output.conditions.extend(conditions))
    }

    pub fn written_only_with(self, flag: Name) -> Self {
        self.change_output(|output| output.only_with = Some(flag))
    }

    /// The user's own file for the last output takes the step's place.
    pub fn unless_given(mut self) -> Self {
        self.conditions.extend(self.outputs.last().map(|output| Condition::Without(output.name)));
        self.change_output(|output| output.may_be_given = true)
    }

    /// The workflow engines, which go by files' times, then see whether the last output really changed.
    pub fn compared_by_content(self) -> Self {
        self.change_output(|output| output.is_compared_by_content = true)
    }

    fn change_wire(mut self, change: impl FnOnce(&mut Wire)) -> Self {
        change(self.wires.last_mut().expect("the graph says this after `reads`"));
        self
    }

    fn change_output(mut self, change: impl FnOnce(&mut Output)) -> Self {
        change(self.outputs.last_mut().expect("the graph says this after `writes`"));
        self
    }

    pub fn wire(&self, flag: &str) -> Option<&Wire> {
        self.wires.iter().find(|wire| wire.flag == flag)
    }
}

/// A Nextflow subworkflow, and a file of Snakemake's rules.
pub struct Phase {
    pub name: Name,
    pub about: Name,
    pub steps: Vec<Step>,
}

pub struct Graph(pub Vec<Phase>);

impl Graph {
    /// Each comes after those that it reads from.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|phase| &phase.steps)
    }

    /// Each once.
    pub fn stages(&self) -> Vec<Definition> {
        self.steps().filter(|step| step.name == step.stage.name).map(|step| step.stage).collect()
    }

    /// The steps that may write a result, each with that output.
    pub fn makers(&self, result: &str) -> impl Iterator<Item = (&Step, &Output)> {
        self.steps().filter_map(move |step| Some((step, step.outputs.iter().find(|output| output.name == result)?)))
    }

    /// Each result once, as its first maker declares it.
    pub fn results(&self) -> Vec<&Output> {
        let mut names = BTreeSet::new();
        self.steps().flat_map(|step| &step.outputs).filter(|output| names.insert(output.name)).collect()
    }

    pub fn result(&self, name: &str) -> &Output {
        self.makers(name).next().expect("a test checks that the graph makes what it reads").1
    }

    /// Whether the wire carries a value for each slice.
    pub fn is_per_slice(&self, wire: &Wire) -> bool {
        wire.origins.iter().any(|origin| match origin {
            Origin::Made(name) => self.result(name).is_per_slice(),
            Origin::Given(_) | Origin::OfPlan(_) => false,
            Origin::Column(_) | Origin::Text(_) => true,
        })
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.steps().flat_map(|step| {
            let of_wires = step.wires.iter().flat_map(|wire| &wire.condition);
            step.conditions.iter().chain(of_wires).chain(step.outputs.iter().flat_map(|output| &output.conditions))
        })
    }

    /// Whether a run with these facts writes the result.
    pub fn makes(&self, result: &str, facts: &Facts) -> bool {
        self.makers(result)
            .any(|(step, output)| all_hold(&step.conditions, facts) && all_hold(&output.conditions, facts))
    }

    /// The same, or has the user's own file for it.
    pub fn has(&self, result: &str, facts: &Facts) -> bool {
        self.makes(result, facts) || (self.result(result).may_be_given && facts.contains(result))
    }

    /// Whether every run that has the step has the result.
    pub fn always_has(&self, result: &str, step: &Step) -> bool {
        let of_makers =
            self.makers(result).flat_map(|(maker, output)| maker.conditions.iter().chain(&output.conditions));
        let names: BTreeSet<Name> = of_makers.chain(&step.conditions).map(Condition::name).collect();
        (0..1u32 << names.len()).all(|chosen| {
            let facts = (0..).zip(&names).filter(|(bit, _)| chosen >> bit & 1 == 1).map(|(_, name)| name.to_string());
            let facts: Facts = facts.collect();
            !all_hold(&step.conditions, &facts) || self.has(result, &facts)
        })
    }
}
