//! A Nextflow module for each stage, in nf-core's form. Each works when it is copied out alone.

use super::channels::{Channel, Module, is_slice_name, process_name};
use super::load::Load;
use super::text::{NOTICE, VERSION, indented, joined, quoted};
use crate::pipeline::port::{Naming, Port};
use crate::pipeline::step::{Graph, Origin, Output, SAMPLE, Step, Wire, key};
use crate::stages::harness::Resources;

/// A module gets those that it calls.
const FUNCTIONS: &str = include_str!("module_functions.nf");

impl Module<'_> {
    fn help(&self, flag: &str) -> String {
        Port::of(&self.first.stage, flag).help
    }

    /// Each element of a channel: its declaration, its name, its type and what it is.
    fn elements(&self, channel: &Channel<'_>) -> Vec<[String; 4]> {
        let value =
            |name: &str, kind: &str, about: &str| [format!("val({name})"), name.into(), kind.into(), about.into()];
        let files = |name: &str, about: &str| {
            [format!("path({name}, stageAs: '{name}?/*', arity: '0..*')"), name.into(), "file".into(), about.into()]
        };
        let single = |wire: &Wire| {
            let (name, help) = (variable(wire), self.help(wire.flag));
            match (wire.origins[0], Port::of(&self.first.stage, wire.flag).is_required) {
                (Origin::Text(_), _) => value(&name, "string", &help),
                (_, is_required) => {
                    let about = if is_required { help } else { format!("{help}. Optional: [] for none") };
                    [format!("path({name}, stageAs: '{name}/*')"), name, "file".into(), about]
                }
            }
        };
        match channel {
            Channel::Slice(wires) => [value("meta", "map", "Its id names the slice")]
                .into_iter()
                .chain(wires.iter().map(|wire| single(wire)))
                .collect(),
            Channel::File(wire) => vec![single(wire)],
            Channel::Files(wire) => {
                let name = variable(wire);
                vec![
                    value(&format!("{name}_names"), "list", "A name for each, in their order"),
                    files(&name, &self.help(wire.flag)),
                ]
            }
            Channel::Texts(wire) => vec![value(&variable(wire), "map", &format!("By slice. {}", self.help(wire.flag)))],
            Channel::Tables => {
                let flags = joined(self.tables().map(|wire| wire.flag), ", ");
                vec![value("table_flags", "list", &format!("Any of {flags}")), files("tables", "The table for each")]
            }
            Channel::Switch(flag) => vec![value(&key(flag), "boolean", &self.help(flag))],
            Channel::Wanted(output) => vec![value(&wanted(output), "boolean", &self.help(output.flag))],
            Channel::Names => {
                let name = |output| value(&name_variable(output), "string", "That output's name, without its suffix");
                self.first.outputs.iter().map(name).collect()
            }
            Channel::Settings => {
                let about = format!("The text of plan/{}.yaml, or an empty string for the defaults", self.first.name);
                vec![value("settings", "string", &about)]
            }
        }
    }

    fn tables(&self) -> impl Iterator<Item = &Wire> {
        self.first.wires.iter().filter(|wire| wire.is_table)
    }

    /// Where the module writes an output, as the inside of a Groovy string.
    fn path(&self, place: usize) -> String {
        let output = &self.first.outputs[place];
        match (place, output.is_per_slice()) {
            (0, true) if self.steps.len() > 1 => format!("${{parent}}/${{prefix}}{}", output.suffix()),
            (0, true) => output.path.replace(SAMPLE, "${prefix}"),
            (0, false) => format!("${{prefix}}{}", output.suffix()),
            (_, true) => output.path.replace(SAMPLE, "*"),
            _ if self.takes_names() => format!("${{{}}}{}", name_variable(output), output.suffix()),
            _ => output.path.to_owned(),
        }
    }

    /// The variables that the outputs' paths use.
    fn naming(&self) -> Vec<String> {
        let main = &self.first.outputs[0];
        let usual = match main.is_per_slice() {
            true => "escaped(meta.id)".to_owned(),
            false if self.takes_names() => name_variable(main),
            false => format!("'{}'", main.path.trim_end_matches(main.suffix())),
        };
        // SLICEWEAVE_KEEP_SLICE gives what is compared by content its usual place.
        let parent =
            |step: &Step| if step.outputs[0].is_compared_by_content { "imported" } else { step.outputs[0].top() };
        let choices =
            self.steps.iter().filter_map(|step| Some(format!("{} ? '{}' : ", key(step.switch?), parent(step))));
        let choices = choices.collect::<String>();
        let parent = (!choices.is_empty()).then(|| format!("parent = {choices}'{}'", parent(self.first)));
        [format!("prefix = task.ext.prefix ?: {usual}")].into_iter().chain(parent).collect()
    }

    /// The Groovy condition under which an output is written, if it has one.
    fn condition(&self, output: &Output) -> Option<String> {
        match output.only_with.and_then(|flag| self.first.wire(flag)) {
            Some(wire) => Some(format!("{}_names", variable(wire))),
            None => (!output.conditions.is_empty()).then(|| wanted(output)),
        }
    }

    /// The slices for which the stage fills a folder.
    fn slice_names(&self) -> String {
        self.first
            .wires
            .iter()
            .find(|wire| self.graph.is_per_slice(wire))
            .map_or("[]".into(), |wire| variable(wire) + "_names")
    }

    fn declarations(&self) -> impl Iterator<Item = String> {
        self.first.outputs.iter().enumerate().map(|(place, output)| {
            let (path, label) = (groovy_string(&self.path(place)), key(output.label));
            match (self.first.is_per_slice, output.is_per_slice(), self.condition(output)) {
                (true, ..) => format!("tuple val(meta), path({path}), emit: {label}"),
                (_, true, _) => format!("path {path}, type: 'dir', arity: '0..*', emit: {label}"),
                (.., Some(_)) => format!("path {path}, optional: true, emit: {label}"),
                _ => format!("path {path}, emit: {label}"),
            }
        })
    }

    /// The definitions before the command, and the command with any that follows it.
    fn script(&self) -> (Vec<String>, String) {
        let (stage, mut definitions, mut afterwards) = (&self.first.stage, Vec::new(), String::new());
        let mut flags =
            vec!["--config settings.yaml".to_owned(), "--threads ${task.cpus}".to_owned(), "${args}".to_owned()];
        let mut operands = None;
        for wire in self.first.wires.iter().filter(|wire| !wire.is_table) {
            let (port, flag, name) = (Port::of(stage, wire.flag), wire.flag, variable(wire));
            let prefix = if port.is_operand { String::new() } else { format!("--{flag}=") };
            let each = match port.naming {
                Naming::None => None,
                Naming::Joined => Some(format!(
                    "[{name}_names, {name}.toList()].transpose().collect {{ sample, path -> words(\"{prefix}${{sample}}=\", path) }}"
                )),
                Naming::Apart => {
                    Some(format!("{name}.collect {{ sample, text -> words('', ['--{flag}', sample, text]) }}"))
                }
            };
            definitions.extend(each.iter().map(|each| format!("def named_{name} = {each}")));
            let words =
                each.map_or(format!("${{words('{prefix}', {name})}}"), |_| format!("${{named_{name}.join(' ')}}"));
            if port.is_operand { operands = Some(format!("-- {words}")) } else { flags.push(words) }
        }
        if self.tables().next().is_some() {
            let each = "{ flag, table -> words('--' + flag.replace('_', '-') + '=', table) }";
            definitions.push(format!("def named_tables = [table_flags, tables.toList()].transpose().collect {each}"));
            flags.push("${named_tables.join(' ')}".to_owned());
        }
        flags.extend(
            self.steps
                .iter()
                .filter_map(|step| step.switch)
                .map(|flag| format!("${{{} ? '--{flag}' : ''}}", key(flag))),
        );
        for (place, output) in self.first.outputs.iter().enumerate() {
            let is_filled = stage.fills.contains(&output.flag);
            let flag =
                format!("--{}={}", output.flag, if is_filled { "unescaped".to_owned() } else { self.path(place) });
            let condition = self.condition(output);
            flags.push(
                condition
                    .as_ref()
                    .map_or(flag.clone(), |condition| format!("${{{condition} ? {} : ''}}", groovy_string(&flag))),
            );
            if is_filled {
                let (top, suffix, names) = (output.top(), output.suffix(), self.slice_names());
                let rename = format!(
                    "\"mkdir -p {top} && mv ${{words('unescaped/', sample + '{suffix}')}} {top}/${{escaped(sample)}}{suffix}\""
                );
                definitions.push(format!("def renames = {names}.collect {{ sample -> {rename} }}"));
                afterwards = format!("\n${{{} ? renames.join('; ') : ''}}", condition.unwrap_or("true".to_owned()));
            }
        }
        let words = [stage.name.to_owned()]
            .into_iter()
            .chain(flags)
            .chain(operands)
            .chain(["2>&1 | tee stage.log >&2".to_owned()]);
        (definitions, joined(words, " \\\\\n    ") + &afterwards)
    }

    fn stub(&self) -> impl Iterator<Item = String> {
        self.first.outputs.iter().enumerate().map(|(place, output)| {
            let command = if output.is_folder() { "mkdir -p" } else { "touch" };
            let path = self.path(place);
            let path = match path.split_once('*') {
                Some((top, suffix)) => format!(
                    "${{{}.collect {{ sample -> '{top}' + escaped(sample) + '{suffix}' }}.join(' ')}}",
                    self.slice_names()
                ),
                None => path,
            };
            let line = format!("{command} {path}");
            self.condition(output)
                .map_or(line.clone(), |condition| format!("${{{condition} ? {} : ''}}", groovy_string(&line)))
        })
    }

    fn directives(&self) -> Vec<String> {
        let Load { base_megabytes, factors } = Load::of(self.graph, self.first);
        let mut terms: Vec<(f64, Vec<String>)> = Vec::new();
        for (wire, factor) in factors.into_iter().filter_map(|(flag, factor)| Some((self.first.wire(flag)?, factor))) {
            let name = if wire.is_table { "tables".to_owned() } else { variable(wire) };
            match terms.iter_mut().find(|(known, _)| *known == factor) {
                Some((_, names)) if names.contains(&name) => {}
                Some((_, names)) => names.push(name),
                None => terms.push((factor, vec![name])),
            }
        }
        let terms: String =
            terms.iter().map(|(factor, names)| format!(" + {factor} * megabytes([{}])", names.join(", "))).collect();
        let class: &[&str] = match self.first.stage.resources {
            Resources::Single => &["label 'process_single'"],
            Resources::Low => &["label 'process_low'"],
            Resources::Medium => &["label 'process_medium'"],
            Resources::High => &["label 'process_high'"],
            Resources::Training => &[
                "label 'process_high'",
                "label 'process_gpu'",
                "// By content, so that earlier stages that ran again and gave the same bytes cost no training.",
                "cache 'deep'",
            ],
        };
        let tag = self.first.is_per_slice.then_some("tag \"${escaped(meta.id)}\"");
        let load = format!("ext load_mb: {{ ({base_megabytes}{terms}).toInteger() }}");
        let about = "// The stage's own estimate of its memory, with a margin.";
        let reads_plan = self.first.wires.iter().any(|wire| matches!(wire.origins[0], Origin::OfPlan(_)));
        let cache: &[&str] = if reads_plan && !class.contains(&"cache 'deep'") {
            &["// By content, since each plan is in a new folder.", "cache 'deep'"]
        } else {
            &[]
        };
        tag.iter().chain(class).chain(cache).chain([&about]).map(ToString::to_string).chain([load]).collect()
    }

    fn main(&self) -> String {
        let declared = |channel| match &self.elements(channel)[..] {
            [[only, ..]] => only.replacen('(', " ", 1).trim_end_matches(')').to_owned(),
            several => format!("tuple {}", joined(several.iter().map(|[declared, ..]| declared), ", ")),
        };
        let (definitions, command) = self.script();
        let process = format!(
            r#"// {NOTICE}
process {name} {{
{directives}

    conda "${{moduleDir}}/environment.yml"
    container 'sliceweave:{VERSION}'

    input:
{inputs}

    output:
{outputs}
    path 'stage.log', topic: sliceweave_logs, emit: logs
    tuple val("${{task.process}}"), val('sliceweave'), eval('sliceweave --version | cut -d " " -f 2'), topic: versions, emit: versions_sliceweave

    script:
    def args = task.ext.args ?: ''
{definitions}
    """
    set -o pipefail
    printf '%s\\n' ${{words('', settings.readLines())}} > settings.yaml

{command}
    """

    stub:
{naming}
    """
{stub}
    touch stage.log
    """
}}
"#,
            name = process_name(self.first.name),
            directives = indented(1, self.directives()),
            inputs = indented(1, self.channels().iter().map(declared)),
            outputs = indented(1, self.declarations()),
            definitions = indented(1, self.naming().into_iter().chain(definitions)),
            command = indented(1, [command]),
            naming = indented(1, self.naming()),
            stub = indented(1, self.stub()),
        );
        let is_called = |function: &&str| {
            let name = function.split_once("\ndef ").and_then(|(_, rest)| rest.split_once('('));
            name.is_some_and(|(name, _)| process.contains(&format!("{name}(")))
        };
        format!("{process}\n{}\n", joined(FUNCTIONS.trim().split("\n\n").filter(is_called), "\n\n"))
    }

    fn meta(&self) -> String {
        let entry = |[_, name, kind, about]: [String; 4]| {
            format!("- {name}:\n    type: {kind}\n    description: {}", quoted(&about))
        };
        let channel = |channel| match self.elements(channel) {
            elements if elements.len() == 1 => joined(elements.into_iter().map(entry), ""),
            elements => format!("- {}", joined(elements.into_iter().map(entry), "\n").replace('\n', "\n  ")),
        };
        let output = |(place, output): (usize, &Output)| {
            let kind = if output.is_folder() { "directory" } else { "file" };
            let described = entry([String::new(), quoted(&self.path(place)), kind.to_owned(), self.help(output.flag)]);
            format!("{}:\n  {}", key(output.label), described.replace('\n', "\n  "))
        };
        let nested = |lines: String| lines.replace('\n', "\n  ");
        format!(
            "# {NOTICE}\nname: sliceweave_{}\ndescription: {}\nkeywords: [spatial, ATAC-seq, integration]\n\
             tools:\n  - sliceweave:\n      description: {}\n      licence: [{}]\ninput:\n  {}\noutput:\n  {}\n",
            key(self.first.name),
            quoted(&self.first.stage.command().get_about().map_or(String::new(), ToString::to_string)),
            quoted(env!("CARGO_PKG_DESCRIPTION")),
            env!("CARGO_PKG_LICENSE"),
            nested(joined(self.channels().iter().map(channel), "\n")),
            nested(joined(self.first.outputs.iter().enumerate().map(output), "\n")),
        )
    }
}

/// `input` is one of Nextflow's own words, so that flag's variable is named after what it gets.
fn variable(wire: &Wire) -> String {
    match wire.origins.last() {
        _ if is_slice_name(wire) => "meta.id".to_owned(),
        Some(Origin::Made(name)) if wire.flag == "input" => key(name),
        _ => key(wire.flag),
    }
}

fn wanted(output: &Output) -> String {
    format!("write_{}", key(output.label))
}

fn name_variable(output: &Output) -> String {
    format!("{}_name", key(output.label))
}

fn groovy_string(text: &str) -> String {
    if text.contains('$') { format!("\"{text}\"") } else { format!("'{text}'") }
}

pub fn files(graph: &Graph) -> Vec<(String, String)> {
    let environment = format!(
        "# {NOTICE}\n# Add the channel that holds your build of the package; docs/installing.md shows how to make one.\n\
         channels:\n  - conda-forge\ndependencies:\n  - sliceweave={VERSION}\n"
    );
    let of_stage = |stage: &str| {
        let module = Module::of(graph, stage);
        [("main.nf", module.main()), ("meta.yml", module.meta()), ("environment.yml", environment.clone())]
            .map(|(name, text)| (format!("nextflow/modules/{}/{name}", key(stage)), text))
    };
    graph.stages().iter().flat_map(|stage| of_stage(stage.name)).collect()
}
