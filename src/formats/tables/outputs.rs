//! A stage's outputs, which appear together when it has succeeded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::columns::Columns;
use super::provenance::{FORMAT_VERSION, Kind, Provenance};
use super::storage;
use crate::formats::pending::Pending;

const GROUP_ROWS: usize = 1 << 16;

pub struct Outputs {
    pub stage: String,
    pub settings: serde_json::Value,
    /// Hashes of the inputs' content.
    pub inputs: Vec<String>,
    /// Gives the warnings so far.
    warnings: Box<dyn Fn() -> Vec<String>>,
    /// What the inputs say about the stages before this one.
    ancestors: Vec<Provenance>,
    pending: Vec<Pending>,
}

impl Outputs {
    pub fn new(
        stage: &str,
        settings: serde_json::Value,
        inputs: Vec<String>,
        ancestors: Vec<Provenance>,
        warnings: impl Fn() -> Vec<String> + 'static,
    ) -> Self {
        Self { stage: stage.to_owned(), settings, inputs, ancestors, warnings: Box::new(warnings), pending: Vec::new() }
    }

    pub fn provenance(&self, kind: Kind) -> Provenance {
        Provenance {
            kind,
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            stage: self.stage.clone(),
            settings: self.settings.clone(),
            inputs: self.inputs.clone(),
            count_rule: None,
            earlier: (self.ancestors.iter())
                .flat_map(|own| own.earlier.clone().into_iter().chain([(own.stage.clone(), own.settings.clone())]))
                .collect(),
            warnings: self.ancestors.iter().flat_map(|own| own.warnings.clone()).chain((self.warnings)()).collect(),
        }
    }

    /// Has `write` create, at the path that it is given, the file or folder that will become `target`.
    pub fn create(&mut self, target: &Path, write: impl FnOnce(PathBuf) -> Result<()>) -> Result<()> {
        let pending = Pending::new(target)?;
        write(pending.path()).with_context(|| format!("cannot write {}", target.display()))?;
        self.pending.push(pending);
        Ok(())
    }

    pub fn table(&mut self, target: &Path, kind: Kind, columns: Columns) -> Result<()> {
        let provenance = self.provenance(kind);
        let as_arrow = target.extension().is_some_and(|extension| extension == "arrow");
        self.create(target, |path| write_table(&path, as_arrow, &provenance, columns))
    }

    pub fn commit(self) -> Result<()> {
        self.pending.into_iter().try_for_each(Pending::commit)
    }
}

pub(super) fn write_table(path: &Path, as_arrow: bool, provenance: &Provenance, columns: Columns) -> Result<()> {
    let table = columns.finish()?;
    let rows = table.num_rows();
    storage::write_groups(path, as_arrow, provenance, rows.div_ceil(GROUP_ROWS).max(1), |group| {
        Ok(table.slice(group * GROUP_ROWS, GROUP_ROWS.min(rows - group * GROUP_ROWS)))
    })
}
