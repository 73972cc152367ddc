//! Gene sets in GMT: a name, a description, and then the genes, separated by tabs.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{in_file, text};

pub struct GeneSet {
    pub name: String,
    pub genes: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<GeneSet>> {
    in_file(path, || {
        let (text, mut sets) = (text::read(path)?, Vec::new());
        for (_, line) in text::content_lines(&text) {
            let mut cells = line.split('\t').map(|cell| cell.trim().trim_matches('"'));
            let name = cells.next().unwrap_or_default().to_owned();
            // Enrichr's files may give a weight after a comma.
            let genes = cells.skip(1).filter_map(|cell| cell.split(',').next()).filter(|gene| !gene.is_empty());
            sets.push(GeneSet { name, genes: genes.map(str::to_owned).collect() });
        }
        sets.retain(|set| !set.genes.is_empty());
        ensure!(
            !sets.is_empty(),
            "it has no gene sets; give a name, a description and the genes on each line, separated by tabs"
        );
        Ok(sets)
    })
}
