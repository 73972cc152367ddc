//! The Nextflow process that follows a result which is compared by content.

use super::channels::process_name;
use super::text::NOTICE;
use crate::pipeline::step::{Output, SAMPLE, key};

pub fn name(result: &Output) -> String {
    format!("keep_{}", key(result.label))
}

/// Its path within `workflows/`, and its text.
pub fn file(result: &Output) -> (String, String) {
    let text = format!(
        r#"// {NOTICE}
include {{ escaped }} from '../../functions/channels'

// An edit may make the same bytes again, in a new folder. This task is cached by content, so it hands on the old
// folder and the later stages stay cached. Caching those by content would make Nextflow read all their inputs at every start.
process {process} {{
    tag "${{escaped(meta.id)}}"
    label 'process_single'
    ext load_mb: 0
    cache 'deep'

    input:
    tuple val(meta), path(tables, stageAs: 'tables/*', arity: '0..*')

    output:
    tuple val(meta), path("{path}"), emit: {label}

    script:
    prefix = task.ext.prefix ?: escaped(meta.id)
    """
    mkdir -p tables {top}
    cp -RL tables {path}
    """
}}
"#,
        process = process_name(&name(result)),
        path = result.path.replace(SAMPLE, "${prefix}"),
        label = key(result.label),
        top = result.top(),
    );
    (format!("nextflow/modules/{}/main.nf", name(result)), text)
}
