//! A stage's outputs, which appear together when it has succeeded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::columns::Columns;
use super::provenance::{Kind, Provenance};
use super::writer::TableWriter;
use crate::formats::pending::Pending;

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
            format_version: kind.format_version(),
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
        // The rename would fail too, but only after other outputs have appeared.
        ensure!(
            !target.is_dir() || pending.path().is_dir(),
            "{}: this is a folder; name a file to write",
            target.display()
        );
        self.pending.push(pending);
        Ok(())
    }

    pub fn table(&mut self, target: &Path, kind: Kind, columns: Columns) -> Result<()> {
        self.table_in_parts(target, kind, |writer| writer.add(columns))
    }

    /// For a table that is too large to hold. `fill` adds at least one part.
    pub fn table_in_parts(
        &mut self,
        target: &Path,
        kind: Kind,
        fill: impl FnOnce(&mut TableWriter) -> Result<()>,
    ) -> Result<()> {
        let provenance = self.provenance(kind);
        let as_arrow = target.extension().is_some_and(|extension| extension == "arrow");
        self.create(target, |path| {
            let mut writer = TableWriter::new(&path, as_arrow, &provenance)?;
            fill(&mut writer).and_then(|()| writer.finish())
        })
    }

    pub fn commit(self) -> Result<()> {
        self.pending.into_iter().try_for_each(Pending::commit)
    }
}
