//! The parameters of both workflows. `sliceweave plan` checks their values.

use super::text::{NOTICE, VERSION, indented, joined, quoted};
use crate::pipeline::options::{RunOption, Value, options};
use crate::pipeline::step::key;

const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

/// One that only an engine has.
fn own(heading: &str, name: &str, value: Value, help: &str) -> RunOption {
    RunOption { name: name.into(), help: help.into(), heading: heading.into(), value }
}

/// With the run's options between those that both engines add.
fn parameters(first: Vec<RunOption>, [image, environment]: [&str; 2]) -> Vec<RunOption> {
    let mut all = vec![
        own("Input and output", "input", Value::File, "The sample sheet, with a row per slice"),
        own("Input and output", "settings", Value::File, "The settings file, as for `sliceweave run --config`"),
    ];
    let mut of_run = options();
    of_run.sort_by_key(|option| option.heading.clone());
    all.extend(first.into_iter().chain(of_run));
    all.extend([
        own("Software", "container", Value::Text, image),
        own("Software", "conda-env", Value::Text, environment),
    ]);
    all
}

fn description(parameter: &RunOption) -> String {
    let several = if parameter.value == Value::Files { ": paths or patterns, with commas between them" } else { "" };
    quoted(&format!("{}{several}", parameter.help))
}

fn nextflow_schema(parameters: &[RunOption]) -> String {
    let object = |fields: Vec<String>| format!("{{\n  {}\n}}", fields.join(",\n").replace('\n', "\n  "));
    let property = |parameter: &RunOption| {
        let kind: &[&str] = match parameter.value {
            Value::Number => &[r#""type": "number""#],
            Value::Integer => &[r#""type": "integer""#],
            Value::Switch => &[r#""type": "boolean""#],
            Value::File => &[r#""type": "string""#, r#""format": "file-path""#, r#""exists": true"#],
            Value::Text | Value::Files => &[r#""type": "string""#],
        };
        let fields =
            kind.iter().map(ToString::to_string).chain([format!("\"description\": {}", description(parameter))]);
        format!("\"{}\": {}", key(&parameter.name), object(fields.collect()))
    };
    let groups = || parameters.chunk_by(|a, b| a.heading == b.heading);
    let id = |group: &[RunOption]| group[0].heading.to_lowercase().replace(' ', "_").replace('\'', "");
    let group = |group: &[RunOption]| {
        let mut fields = vec![format!("\"title\": {}", quoted(&group[0].heading)), r#""type": "object""#.to_owned()];
        fields.extend((group[0].name == "input").then(|| r#""required": ["input", "outdir"]"#.to_owned()));
        fields.push(format!("\"properties\": {}", object(group.iter().map(property).collect())));
        format!("\"{}\": {}", id(group), object(fields))
    };
    let references = groups().map(|group| format!("{{ \"$ref\": \"#/$defs/{}\" }}", id(group)));
    object(vec![
        format!("\"$schema\": \"{DRAFT}\""),
        format!("\"$comment\": {}", quoted(NOTICE)),
        r#""title": "sliceweave parameters""#.to_owned(),
        format!("\"description\": {}", quoted(env!("CARGO_PKG_DESCRIPTION"))),
        r#""type": "object""#.to_owned(),
        format!("\"$defs\": {}", object(groups().map(group).collect())),
        format!("\"allOf\": [\n  {}\n]", joined(references, ",\n  ")),
    ]) + "\n"
}

fn nextflow_config(parameters: &[RunOption]) -> String {
    let width = parameters.iter().map(|parameter| parameter.name.len()).max().unwrap_or(0);
    let defaults = indented(1, parameters.iter().map(|parameter| format!("{:width$} = null", key(&parameter.name))));
    format!(
        "// {NOTICE}\n// nextflow_schema.json describes these. The run's own defaults are the binaries'.\n\
         params {{\n{defaults}\n}}\n\nmanifest.version = '{VERSION}'\n"
    )
}

fn snakemake_schema(parameters: &[RunOption]) -> String {
    let property = |parameter: &RunOption| {
        let kind = match parameter.value {
            _ if parameter.name == "input" => "string",
            Value::Number => r#"[number, "null"]"#,
            Value::Integer => r#"[integer, "null"]"#,
            Value::Switch => r#"[boolean, string, "null"]"#,
            Value::File => r#"[string, "null"]"#,
            Value::Files => "[string, array, \"null\"]\n    items:\n      type: string",
            Value::Text => r#"[string, number, "null"]"#,
        };
        format!("  {}:\n    description: {}\n    type: {kind}\n", key(&parameter.name), description(parameter))
    };
    format!(
        "# {NOTICE}\n$schema: {DRAFT}\n\
         description: The workflow's config. `sliceweave plan` checks the sheet and the values of the settings.\n\
         type: object\nrequired: [input]\nadditionalProperties: false\nproperties:\n{}  \
         pathvars:\n    description: Other folders for `results`, `logs` and `benchmarks`\n    type: object\n",
        parameters.iter().map(property).collect::<String>()
    )
}

pub fn files() -> Vec<(String, String)> {
    let of_nextflow = parameters(
        vec![
            own("Input and output", "outdir", Value::Text, "The folder for the results"),
            own("Input and output", "help", Value::Switch, "Show this help"),
        ],
        [
            "The image, for the profiles docker, podman, apptainer and singularity",
            "The folder of an environment that has sliceweave, for the profile conda",
        ],
    );
    let of_snakemake = parameters(
        Vec::new(),
        [
            "A .sif file or an image's address, for `--sdm apptainer`",
            "The name or folder of an environment that has sliceweave, for `--sdm conda`",
        ],
    );
    vec![
        ("nextflow/nextflow_schema.json".to_owned(), nextflow_schema(&of_nextflow)),
        ("nextflow/conf/parameters.config".to_owned(), nextflow_config(&of_nextflow)),
        ("snakemake/workflow/schemas/config.schema.yaml".to_owned(), snakemake_schema(&of_snakemake)),
    ]
}
