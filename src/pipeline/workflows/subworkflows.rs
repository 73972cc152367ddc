//! The Nextflow subworkflows: one for each phase of the graph, and `SLICEWEAVE`, which calls them in turn.

use super::channels::{Channel, Module, process_name, takes_several_files};
use super::keeper;
use super::text::{NOTICE, indented, joined};
use crate::pipeline::options::{Value, options};
use crate::pipeline::port::Port;
use crate::pipeline::step::{Graph, Origin, Output, Phase, Step, Wire, key};

/// A subworkflow includes those of `functions/channels.nf` that it calls.
const FUNCTIONS: [&str; 16] = [
    "optionalFile",
    "severalFiles",
    "stamped",
    "unstamped",
    "isMade",
    "planFile",
    "settingsOf",
    "rowsOf",
    "textsOf",
    "cellsOf",
    "firstMade",
    "onceMade",
    "inSheetOrder",
    "cellOr",
    "bySlice",
    "namedTables",
];

struct Subworkflow<'a> {
    graph: &'a Graph,
    phase: &'a Phase,
}

impl Subworkflow<'_> {
    /// The results that it makes.
    fn results(&self) -> Vec<&Output> {
        self.graph.results().into_iter().filter(|result| self.makes(result.name)).collect()
    }

    fn makes(&self, result: &str) -> bool {
        self.phase.steps.iter().flat_map(|step| &step.outputs).any(|output| output.name == result)
    }

    /// The results that it takes from the phases before.
    fn taken(&self) -> Vec<&'static str> {
        let needs = |step: &Step| step.wires.iter().flat_map(made).chain(step.awaits).collect::<Vec<_>>();
        let is_read = |name| self.phase.steps.iter().flat_map(needs).any(|own| own == name);
        self.graph
            .results()
            .iter()
            .map(|result| result.name)
            .filter(|name| !self.makes(name) && is_read(*name))
            .collect()
    }

    fn channel(&self, result: &str) -> String {
        if self.makes(result) { key(result) } else { format!("made.{}", key(result)) }
    }

    /// The arguments of `firstMade` and `inSheetOrder`.
    fn candidates(&self, wire: &Wire) -> String {
        let candidate = |name| match wire.origins[0] {
            Origin::Column(column) => format!("{}: cellOr(ch_plan, '{column}', {})", key(name), self.channel(name)),
            _ => format!("{}: {}", key(name), self.channel(name)),
        };
        let condition = condition_argument(wire);
        format!("ch_plan, [{}]{condition}", joined(made(wire).map(candidate), ", "))
    }

    fn file(&self, step: &Step, wire: &Wire) -> String {
        let is_certain = |name| Port::of(&step.stage, wire.flag).is_required || self.graph.always_has(name, step);
        let result = match made(wire).collect::<Vec<_>>()[..] {
            [] => None,
            [name] if wire.condition.is_none() && is_certain(name) => Some(self.channel(name)),
            _ => Some(format!("firstMade({})", self.candidates(wire))),
        };
        match (wire.origins[0], result) {
            (Origin::Given(name), Some(result)) => {
                format!("options.{0} ? optionalFile(options.{0}) : {result}", key(name))
            }
            (Origin::Given(name), None) => format!("optionalFile(options.{})", key(name)),
            (Origin::OfPlan(name), _) => format!("planFile(ch_plan, '{name}'{})", condition_argument(wire)),
            (_, result) => result.unwrap_or_default(),
        }
    }

    fn slices(&self, step: &Step, wires: &[&Wire]) -> String {
        let cell = |flag: &str| match step.wire(flag).map(|wire| wire.origins[0]) {
            Some(Origin::Column(column) | Origin::Text(column)) => format!("row.{column}"),
            Some(Origin::Given(name)) => format!("options.{}", key(name)),
            Some(Origin::Made(name)) => format!("own_{}", key(name)),
            Some(Origin::OfPlan(_)) | None => "[]".to_owned(),
        };
        let value = |wire: &&Wire| match (step.wire(wire.flag).map(|own| own.origins[0]), wire.only_with) {
            (Some(Origin::Column(_) | Origin::Given(_)), None) => format!("optionalFile({})", cell(wire.flag)),
            (Some(_), Some(flag)) => format!("{} ? optionalFile({}) : []", cell(flag), cell(wire.flag)),
            _ => cell(wire.flag),
        };
        let results = || wires.iter().filter_map(|wire| step.wire(wire.flag)).flat_map(made);
        format!(
            "rowsOf(ch_plan, '{}'){}.map {{ meta, row{} ->\n    stamped(meta, [{}])\n}}",
            key(step.name),
            results().map(|name| format!(".join({})", self.channel(name))).collect::<String>(),
            results().map(|name| format!(", own_{}", key(name))).collect::<String>(),
            joined(wires.iter().map(value), ", ")
        )
    }

    /// With the user's files whose change must rerun every task of the step.
    fn settings(&self, step: &Step) -> String {
        let (mut files, mut columns) = (Vec::new(), Vec::new());
        for wire in step.wires.iter().filter(|wire| wire.only_with.is_none()) {
            for &origin in &wire.origins {
                match origin {
                    Origin::Given(name) if takes_several_files(wire) => {
                        files.push(format!("severalFiles(options.{})", key(name)))
                    }
                    Origin::Made(name) if !self.graph.result(name).may_be_given => {}
                    Origin::Made(name) | Origin::Given(name) => files.push(format!("options.{}", key(name))),
                    Origin::Column(column) if !step.is_per_slice => columns.push(format!("'{column}'")),
                    Origin::Column(_) | Origin::Text(_) | Origin::OfPlan(_) => {}
                }
            }
        }
        let lists = [files, columns];
        let needed = lists.iter().rposition(|list| !list.is_empty()).map_or(0, |last| last + 1);
        let lists: String = lists[..needed].iter().map(|list| format!(", [{}]", list.join(", "))).collect();
        let settings = format!("settingsOf(ch_plan, '{}'{lists})", key(step.name));
        let after = |result| format!("onceMade(ch_plan, [{}: {}], {settings})", key(result), self.channel(result));
        step.awaits.map_or(settings.clone(), after)
    }

    fn argument(&self, step: &Step, channel: &Channel<'_>) -> String {
        let own = |wire: &Wire| step.wire(wire.flag).expect("a stage's steps over all slices have the same ports");
        match channel {
            Channel::Slice(wires) => self.slices(step, wires),
            Channel::File(wire) => self.file(step, own(wire)),
            Channel::Files(wire) | Channel::Texts(wire) => match own(wire).origins[..] {
                [Origin::Given(name)] => format!(
                    "[severalFiles(options.{0}).collect {{ path -> path.toString() }}, severalFiles(options.{0})]",
                    key(name)
                ),
                [Origin::Column(column)] => format!("cellsOf(ch_plan, '{column}')"),
                [Origin::Text(column)] => format!("textsOf(ch_plan, '{column}')"),
                _ => format!("inSheetOrder({})", self.candidates(own(wire))),
            },
            Channel::Tables => {
                let tables = step
                    .wires
                    .iter()
                    .filter(|wire| wire.is_table)
                    .flat_map(|wire| made(wire).map(|name| (wire.flag, name)));
                format!(
                    "namedTables(\n{}\n)",
                    indented(1, tables.map(|(flag, name)| format!("{}: {},", key(flag), self.channel(name))))
                )
            }
            Channel::Switch(flag) => (step.switch == Some(flag)).to_string(),
            Channel::Wanted(output) => format!("isMade(ch_plan, '{}')", key(output.name)),
            Channel::Names => {
                format!("[{}]", joined(step.outputs.iter().map(|output| format!("'{}'", output.name)), ", "))
            }
            Channel::Settings => self.settings(step),
        }
    }

    /// The lines that define a result's channel, from those of its makers.
    fn definition(&self, result: &Output) -> String {
        let of_maker = |(step, output): (&Step, &Output)| {
            let first = Module::of(self.graph, step.stage.name).first;
            let label = first.outputs.iter().find(|own| own.flag == output.flag).map_or(output.label, |own| own.label);
            let channel = format!("{}.out.{}", process_name(step.name), key(label));
            match (step.is_per_slice, output.is_per_slice()) {
                (true, _) => format!("unstamped({channel})"),
                (_, true) => format!("bySlice(ch_plan, {channel}, '{}')", output.suffix()),
                _ => channel,
            }
        };
        let (name, makers) = (key(result.name), self.graph.makers(result.name).map(of_maker).collect::<Vec<_>>());
        let made = match &makers[..] {
            [first, others @ ..] if !others.is_empty() => format!("{first}.mix({}).first()", others.join(", ")),
            _ => makers.concat(),
        };
        if result.is_compared_by_content {
            format!(
                "{keeper}({made}.map {{ meta, folder -> [meta, folder.listFiles() as List] }})\n\
                 {name} = {keeper}.out.{}",
                key(result.label),
                keeper = process_name(&keeper::name(result))
            )
        } else if result.may_be_given {
            format!("{name} = options.{name} ? channel.value(optionalFile(options.{name})) : {made}")
        } else {
            format!("{name} = {made}")
        }
    }

    fn call(&self, step: &Step) -> String {
        let arguments = Module::of(self.graph, step.stage.name)
            .channels()
            .into_iter()
            .map(|channel| self.argument(step, &channel) + ",");
        let is_last_maker =
            |output: &&Output| self.graph.makers(output.name).last().is_some_and(|(last, _)| last.name == step.name);
        let results = step
            .outputs
            .iter()
            .filter(is_last_maker)
            .map(|output| format!("\n{}", self.definition(self.graph.result(output.name))));
        format!("{}(\n{}\n){}", process_name(step.name), indented(1, arguments), results.collect::<String>())
    }

    fn text(&self) -> String {
        let body = joined(self.phase.steps.iter().map(|step| self.call(step)), "\n\n");
        let module = |step: &Step| {
            let alias =
                if step.name == step.stage.name { String::new() } else { format!(" as {}", process_name(step.name)) };
            (process_name(step.stage.name) + &alias, format!("../../modules/{}", key(step.stage.name)))
        };
        let keeper = self.results().into_iter().filter(|result| result.is_compared_by_content).map(keeper::name);
        let keeper = keeper.map(|name| (process_name(&name), format!("../../modules/{name}")));
        let made = if self.taken().is_empty() {
            ""
        } else {
            "    made    // a map of the earlier phases' channels, by the names under which they are emitted\n"
        };
        format!(
            "// {NOTICE}\n// {}. A process whose step the run lacks gets no settings, and so does not run.\n\n{}\n\n\
             workflow {} {{\n    take:\n    ch_plan // the folder that `sliceweave plan` wrote\n{made}    options // as for SLICEWEAVE\n\n    \
             main:\n{}\n\n    emit:\n{}\n}}\n",
            self.phase.about,
            includes(&body, self.phase.steps.iter().map(module).chain(keeper).collect()),
            process_name(self.phase.name),
            indented(1, [&body]),
            indented(1, self.results().iter().map(|result| key(result.name))),
        )
    }

    /// Its part of `SLICEWEAVE`.
    fn use_in_whole(&self) -> String {
        let (name, taken) = (process_name(self.phase.name), self.taken());
        let made = indented(2, taken.iter().map(|result| format!("{0}: {0},", key(result))));
        let arguments = if taken.is_empty() {
            "plan, options".to_owned()
        } else {
            format!("\n    plan,\n    [\n{made}\n    ],\n    options,\n")
        };
        let results = self.results().into_iter().map(|result| format!("{0} = {name}.out.{0}", key(result.name)));
        format!("{name}({arguments})\n{}", joined(results, "\n"))
    }
}

fn condition_argument(wire: &Wire) -> String {
    wire.condition.map_or(String::new(), |condition| format!(", '{}'", key(condition.name())))
}

/// The results among a wire's origins.
fn made(wire: &Wire) -> impl Iterator<Item = &'static str> {
    wire.origins.iter().filter_map(|origin| if let Origin::Made(name) = origin { Some(*name) } else { None })
}

/// Of the functions that the body calls, and of these names, each from its path.
fn includes(body: &str, names: Vec<(String, String)>) -> String {
    let is_called = |name: &&str| body.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == *name);
    let functions = format!(
        "include {{ {} }} from '../../functions/channels'",
        joined(FUNCTIONS.into_iter().filter(is_called), " ; ")
    );
    let width = names.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    joined(
        [functions]
            .into_iter()
            .chain(names.iter().map(|(name, path)| format!("include {{ {name:width$} }} from '{path}'"))),
        "\n",
    )
}

fn whole(graph: &Graph, parts: &[Subworkflow<'_>]) -> String {
    let files = options().into_iter().filter(|option| option.names_files()).map(|option| {
        let function = if option.value == Value::Files { "severalFiles" } else { "optionalFile" };
        format!("{0}: {function}(options.{0}),", key(&option.name))
    });
    let body = format!(
        "def given = [\n{}\n]\nSLICEWEAVE_PREPARATION(ch_sheet, settings_file, options + given)\n\
         plan = SLICEWEAVE_PREPARATION.out.plan\nversions = SLICEWEAVE_PREPARATION.out.versions\n\n{}",
        indented(1, files),
        joined(parts.iter().map(Subworkflow::use_in_whole), "\n\n")
    );
    let names = ["preparation"].into_iter().chain(graph.0.iter().map(|phase| phase.name));
    format!(
        "// {NOTICE}
// All stages, from a sheet to the report. A channel stays empty if the run lacks its stage.

{}

workflow SLICEWEAVE {{
    take:
    ch_sheet      // a channel of one samples.csv
    settings_file // a settings file, or []
    options       // a map of the flags of `sliceweave run` or `apply`, such as [domains: 7, pca: 'mine.parquet']

    main:
{}

    emit:
    plan
    versions
{}
}}
",
        includes(&body, names.map(|name| (process_name(name), format!("../{name}"))).collect()),
        indented(1, [&body]),
        indented(1, graph.results().iter().map(|result| key(result.name))),
    )
}

pub fn files(graph: &Graph) -> Vec<(String, String)> {
    let parts: Vec<Subworkflow<'_>> = graph.0.iter().map(|phase| Subworkflow { graph, phase }).collect();
    let texts = parts.iter().map(|part| (part.phase.name, part.text())).chain([("sliceweave", whole(graph, &parts))]);
    texts.map(|(name, text)| (format!("nextflow/subworkflows/{name}/main.nf"), text)).collect()
}
