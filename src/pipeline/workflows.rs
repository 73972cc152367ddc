//! Writes all of the Nextflow pipeline and the Snakemake workflow that follows from the graph.

mod channels;
mod keeper;
mod load;
mod modules;
mod rules;
mod schemas;
mod subworkflows;
mod text;

use std::path::Path;

use anyhow::Result;

use super::graph;
use crate::formats::pending::write_if_changed;

/// Each file's path within `workflows/`, and its text.
fn files() -> Vec<(String, String)> {
    let graph = graph::declared();
    let keepers =
        graph.results().into_iter().filter(|result| result.is_compared_by_content).map(keeper::file).collect();
    [modules::files(&graph), keepers, subworkflows::files(&graph), rules::files(&graph), schemas::files()].concat()
}

pub fn write(folder: &Path) -> Result<()> {
    files().iter().try_for_each(|(path, text)| write_if_changed(&folder.join(path), text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::PathBuf;

    use super::*;

    fn marked_files(folder: &Path) -> Vec<PathBuf> {
        let within = |path: PathBuf| match fs::read_to_string(&path) {
            Ok(text) if text.lines().next().is_some_and(|line| line.ends_with(text::NOTICE)) => vec![path],
            _ if path.is_dir() => marked_files(&path),
            _ => Vec::new(),
        };
        fs::read_dir(folder).unwrap().flat_map(|entry| within(entry.unwrap().path())).collect()
    }

    #[test]
    fn the_committed_workflows_are_current() {
        let (folder, files) = (Path::new("workflows"), files());
        for (path, text) in &files {
            assert!(
                fs::read_to_string(folder.join(path)).is_ok_and(|own| own == *text),
                "{path}: run `make workflows`"
            );
        }
        for marked in marked_files(folder) {
            assert!(files.iter().any(|(path, _)| folder.join(path) == marked), "{}: delete it", marked.display());
        }
    }
}
