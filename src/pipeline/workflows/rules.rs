//! Snakemake's rules: a file for each phase of the graph, and one of the names that its functions need.

use super::load::Load;
use super::text::{NOTICE, VERSION, indented, joined, quoted};
use crate::pipeline::options::{RunOption, Value, options};
use crate::pipeline::port::{Naming, Port};
use crate::pipeline::step::{Condition, Graph, Origin, Output, Phase, Step, Wire, key};

/// A rule's outputs are fixed before there is a plan. So one that the plan decides on is always written to this
/// folder, if only as an empty file, and a rule of its own copies it to its usual place.
const OPTIONAL_FOLDER: &str = ".optional";

/// What snakefmt leaves of a line, within a directive of a rule under a condition.
const LINE_ROOM: usize = 74;

fn is_planned(output: &Output) -> bool {
    output.conditions.iter().any(|condition| matches!(condition, Condition::Planned(..)))
}

/// Where its rule writes it. A stage that fills a folder has that as its one output.
fn path(step: &Step, output: &Output) -> String {
    match step.stage.fills.contains(&output.flag) {
        true => format!("<results>/{}", output.top()),
        false if is_planned(output) => format!("<results>/{OPTIONAL_FOLDER}/{}", output.path),
        false => format!("<results>/{}", output.path),
    }
}

/// In Python, those of the conditions that are known before the plan.
fn test(conditions: &[Condition]) -> Option<String> {
    let with = conditions
        .iter()
        .filter(|own| matches!(own, Condition::With(_)))
        .map(|own| format!("has({})", name(own.name())));
    let without =
        joined(conditions.iter().filter(|own| matches!(own, Condition::Without(_))).map(|own| name(own.name())), ", ");
    Some(joined(with.chain((!without.is_empty()).then(|| format!("not has({without})"))), " and "))
        .filter(|test| !test.is_empty())
}

fn name(text: &str) -> String {
    quoted(&key(text))
}

fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    format!("{title}:\n{}", indented(1, items.into_iter().map(|item| item + ",")))
}

/// A call with an argument a line, as snakefmt leaves it.
fn long_call(function: &str, arguments: impl IntoIterator<Item = String>) -> String {
    format!("{function}(\n{}\n)", indented(1, arguments.into_iter().map(|argument| argument + ",")))
}

/// The directives for the log and the benchmark, and those for the software.
fn records(stem: &str) -> String {
    format!("log:\n    \"<logs>/{stem}.log\",\nbenchmark:\n    \"<benchmarks>/{stem}.tsv\"")
}

const SOFTWARE: &str = "conda:\n    environment\ncontainer:\n    IMAGE";

struct Rule<'a> {
    graph: &'a Graph,
    step: &'a Step,
}

impl Rule<'_> {
    /// The result that the wire reads, if a stage fills a folder with it.
    fn filled_result(&self, wire: &Wire) -> Option<&Output> {
        let [Origin::Made(result)] = wire.origins[..] else { return None };
        self.graph
            .makers(result)
            .find(|(maker, output)| maker.stage.fills.contains(&output.flag))
            .map(|(_, output)| output)
    }

    /// An input function from `inputs.smk`, or a plain path where that will do.
    fn source(&self, wire: &Wire) -> String {
        if let ([Origin::Made(result)], None) = (&wire.origins[..], wire.condition)
            && let Some((maker, output)) = self.graph.makers(result).next()
            && !(output.may_be_given || output.is_compared_by_content)
            && (self.step.is_per_slice || !output.is_per_slice())
            && self.graph.always_has(result, self.step)
        {
            return quoted(&path(maker, output));
        }
        let origins = wire.origins.iter().map(|origin| match origin {
            Origin::Made(result) => format!("result({})", name(result)),
            Origin::Given(option) => format!("given({})", name(option)),
            Origin::OfPlan(file) => format!("of_plan({})", quoted(file)),
            Origin::Column(column) | Origin::Text(column) => format!("cell({})", name(column)),
        });
        let mut source = joined(origins, ", ");
        if !self.step.is_per_slice && self.graph.is_per_slice(wire) && self.filled_result(wire).is_none() {
            source = format!("of_all_slices({source})");
        } else if wire.origins.len() > 1 {
            source = format!("first_of({source})");
        }
        if let Some(companion) = wire.only_with.and_then(|flag| self.step.wire(flag)) {
            source = format!("only_with({}, {source})", self.source(companion));
        }
        wire.condition.map_or(source.clone(), |condition| format!("when({}, {source})", name(condition.name())))
    }

    fn files(&self) -> impl Iterator<Item = &Wire> {
        self.step.wires.iter().filter(|wire| !matches!(wire.origins[0], Origin::Text(_)))
    }

    /// A later step of a stage names its outputs as the first does.
    fn label(&self, output: &Output) -> String {
        let same_stage = self.graph.steps().filter(|step| step.stage.name == self.step.stage.name);
        key(same_stage
            .flat_map(|step| &step.outputs)
            .find(|own| own.flag == output.flag)
            .map_or(output.label, |own| own.label))
    }

    fn output(&self, output: &Output) -> String {
        let path = quoted(&path(self.step, output));
        let value = match (output.is_folder(), is_planned(output)) {
            (true, _) => format!("directory({path})"),
            (_, true) => format!("touch({path})"),
            _ => path,
        };
        let Some(test) = test(&output.conditions).filter(|_| !is_planned(output)) else {
            return format!("{}={value}", self.label(output));
        };
        let (label, choice) = (self.label(output), format!("{value} if {test} else []"));
        if label.len() + choice.len() < LINE_ROOM {
            format!("{label}={choice}")
        } else {
            format!("{label}=(\n    {choice}\n)")
        }
    }

    /// The parameters, and the command's words after the common ones.
    fn call(&self) -> (Vec<String>, Vec<String>) {
        let step = self.step;
        let mut parameters = vec![format!("settings=settings_text({})", quoted(step.stage.name))];
        let (mut words, mut operands, mut apart) =
            (Vec::from_iter(step.switch.map(|flag| format!("--{flag}"))), None, Vec::new());
        for wire in &step.wires {
            let (port, own) = (Port::of(&step.stage, wire.flag), key(wire.flag));
            let special = match (wire.origins[0], port.naming, self.filled_result(wire)) {
                (Origin::Text(column), Naming::Apart, _) => {
                    Some(format!("named_text_flags({}, {})", name(wire.flag), name(column)))
                }
                (Origin::Text(column), ..) => Some(format!("text_flag({}, {})", name(wire.flag), name(column))),
                (Origin::Column(column), Naming::Joined, _) => Some(format!("named_files({})", name(column))),
                (.., Some(result)) => Some(format!("slice_flags({}, {})", name(wire.flag), quoted(result.suffix()))),
                _ => None,
            };
            if (port.is_operand || special.is_some()) && !matches!(wire.origins[0], Origin::Text(_)) {
                apart.push(quoted(&own));
            }
            let word = if special.is_some() { format!("{{params.{own}}}") } else { format!("{{input.{own}:q}}") };
            if port.is_operand {
                operands = Some(format!("-- {word}"));
            } else if special.is_some() {
                words.push(word);
            }
            parameters.extend(special.map(|function| format!("{own}={function}")));
        }
        parameters.push(format!(
            "files=input_flags({})",
            if apart.is_empty() { String::new() } else { format!("but=[{}]", apart.join(", ")) }
        ));
        words.push("{params.files}".to_owned());
        for output in &step.outputs {
            let label = self.label(output);
            if output.conditions.is_empty() {
                words.push(format!("--{}={{output.{label}:q}}", output.flag));
            } else {
                parameters.push(format!("{label}=output_flag({}, {})", name(output.flag), name(output.name)));
                words.push(format!("{{params.{label}}}"));
            }
        }
        (parameters, words.into_iter().chain(operands).collect())
    }

    /// Parameters that are there only to rerun the rule when they change.
    fn triggers(&self) -> Vec<String> {
        let is_watched = |origin: &Origin| match origin {
            Origin::Made(result) => {
                self.graph.result(result).may_be_given || self.graph.result(result).is_compared_by_content
            }
            _ => true,
        };
        let stamps = self.files().filter(|wire| wire.origins.iter().any(is_watched));
        let reads_all = !self.step.is_per_slice && self.files().any(|wire| self.graph.is_per_slice(wire));
        let stamps = stamps.map(|wire| format!("{}_stamp=stamp({})", key(wire.flag), self.source(wire)));
        stamps.chain(reads_all.then(|| "order=lambda wildcards: list(slices())".to_owned())).collect()
    }

    fn text(&self) -> String {
        let (step, (parameters, words)) = (self.step, self.call());
        let is_checkpoint = step.outputs.iter().any(|output| output.is_compared_by_content);
        let inputs = self.files().map(|wire| format!("{}={}", key(wire.flag), self.source(wire)));
        let inputs = inputs.chain([
            format!("settings=settings_file({})", quoted(step.stage.name)),
            format!("began=began({})", if is_checkpoint { name(step.name) } else { String::new() }),
        ]);
        let Load { base_megabytes, factors } = Load::of(self.graph, step);
        let base = [format!("minutes={}", step.stage.resources.minutes()), format!("base_mb={base_megabytes}")];
        let request = base.into_iter().chain(factors.iter().map(|(flag, factor)| format!("{}={factor}", key(flag))));
        let words = words.into_iter().chain(["2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)".to_owned()]);
        let command = [format!("{} --config={{input.settings:q}} --threads={{threads}}", step.stage.name)];
        let command = command.into_iter().chain(words.map(|word| format!(" {word}"))).map(|line| quoted(&line));
        // As an input, an awaited result would rerun the step that waits for it. So its rule only goes first.
        let is_awaited = |output: &Output| self.graph.steps().any(|other| other.awaits == Some(output.name));
        let priority = if step.outputs.iter().any(is_awaited) { "priority: 1\n" } else { "" };
        let directives = [
            section("input", inputs),
            section("output", step.outputs.iter().map(|output| self.output(output))),
            match step.is_per_slice {
                true => {
                    records(&format!("{}/{{sample}}", step.name)) + "\nwildcard_constraints:\n    sample=\"[^/]+\","
                }
                false => records(step.name),
            },
            format!("{priority}{SOFTWARE}"),
            format!("threads: {}", step.stage.resources.threads()),
            section("resources", [long_call("**requests", request)]),
            section("params", parameters.into_iter().chain(self.triggers())),
            format!("shell:\n{}", indented(1, command)),
        ];
        let kind = if is_checkpoint { "checkpoint" } else { "rule" };
        let rule = format!("{kind} {}:\n{}", key(step.name), indented(1, directives));
        // Snakemake must not see two ways to make one file.
        let has_rival = |output: &Output| output.may_be_given || self.graph.makers(output.name).count() > 1;
        match test(&step.conditions).filter(|_| step.outputs.iter().any(has_rival)) {
            Some(test) => format!("if {test}:\n\n{}", indented(1, [rule])),
            None => rule,
        }
    }
}

fn copying_rule(step: &Step, output: &Output) -> String {
    let directives = [
        section("input", [quoted(&path(step, output))]),
        section("output", [quoted(&format!("<results>/{}", output.path))]),
        records(&format!("keep-{}", output.name)),
        format!("localrule: True\n{SOFTWARE}\nshell:\n    \"cp -- {{input:q}} {{output:q}} 2> {{log:q}}\""),
    ];
    format!("rule keep_{}:\n{}", key(output.name), indented(1, directives))
}

fn phase_text(graph: &Graph, phase: &Phase) -> String {
    let rules = phase.steps.iter().flat_map(|step| {
        let copies = step.outputs.iter().filter(|output| is_planned(output)).map(|output| copying_rule(step, output));
        [Rule { graph, step }.text()].into_iter().chain(copies)
    });
    format!("# {NOTICE}\n# {}.\n\n\n{}\n", phase.about, joined(rules, "\n\n\n"))
}

fn names(graph: &Graph) -> String {
    let collection = |about: &str, variable: &str, [open, close]: [char; 2], items: Vec<String>| {
        format!("# {about}\n{variable} = {open}\n{}\n{close}", indented(1, items.into_iter().map(|item| item + ",")))
    };
    let list = |about, variable, items| collection(about, variable, ['[', ']'], items);
    let map = |about, variable, items| collection(about, variable, ['{', '}'], items);
    let keys =
        |keep: fn(&RunOption) -> bool| options().into_iter().filter(keep).map(|option| name(&option.name)).collect();
    let makers = || graph.results().into_iter().filter_map(|result| graph.makers(result.name).next());
    let pair = |result: &Output, value: &str| format!("{}: {}", name(result.name), quoted(value));
    let copies = || makers().map(|(_, output)| output).filter(|output| is_planned(output));
    let checkpoints = makers().filter(|(_, output)| output.is_compared_by_content);
    let parts = [
        format!("# {NOTICE}\n\nVERSION = {}", quoted(VERSION)),
        list(
            "Each has a file of settings in the plan.",
            "STAGES",
            graph.stages().iter().map(|stage| quoted(stage.name)).collect(),
        ),
        list("The config's keys that are flags of `sliceweave plan`.", "OPTIONS", keys(|_| true)),
        list("Those that are true or false.", "SWITCHES", keys(|option| option.value == Value::Switch)),
        list("Those that name several files.", "FILE_LISTS", keys(|option| option.value == Value::Files)),
        list(
            "Those that take the place of the result of their name.",
            "OWN_FILES",
            makers().filter(|(_, output)| output.may_be_given).map(|(_, output)| name(output.name)).collect(),
        ),
        map(
            "Where the rules write each result.",
            "RESULTS",
            makers().map(|(step, output)| pair(output, &path(step, output))).collect(),
        ),
        map(
            "The usual places of the results that only some plans have.",
            "COPIES",
            copies().map(|output| pair(output, &format!("<results>/{}", output.path))).collect(),
        ),
        map(
            "The results that are compared by content, each with its checkpoint.",
            "CHECKPOINTS",
            checkpoints.map(|(step, output)| pair(output, &key(step.name))).collect(),
        ),
    ];
    joined(parts, "\n\n") + "\n"
}

pub fn files(graph: &Graph) -> Vec<(String, String)> {
    let includes = joined(graph.0.iter().map(|phase| format!("include: \"{}.smk\"", phase.name)), "\n");
    let texts = graph.0.iter().map(|phase| (phase.name, phase_text(graph, phase)));
    let texts = texts.chain([("names", names(graph)), ("stages", format!("# {NOTICE}\n\n\n{includes}\n"))]);
    texts.map(|(name, text)| (format!("snakemake/workflow/rules/{name}.smk"), text)).collect()
}
