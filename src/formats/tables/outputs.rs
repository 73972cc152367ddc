//! A stage's outputs, which appear together when it has succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::columns::{Columns, Table};
use super::provenance::{Kind, Provenance};
use super::writer::TableWriter;
use crate::formats::pending::Pending;

/// What the inputs say about the stages before this one. [`Provenance`] has the same fields.
#[derive(Default)]
pub struct Inherited {
    pub earlier: BTreeMap<String, serde_json::Value>,
    pub warnings: BTreeSet<String>,
    pub describes: BTreeMap<String, String>,
}

pub struct Outputs {
    pub stage: String,
    pub settings: serde_json::Value,
    /// Hashes of the inputs' content.
    pub inputs: Vec<String>,
    /// The inputs, in the same order.
    paths: Vec<PathBuf>,
    /// Gives the warnings so far.
    warnings: Box<dyn Fn() -> Vec<String>>,
    inherited: Inherited,
    pending: Vec<Pending>,
}

impl Outputs {
    pub fn new(
        stage: &str,
        settings: serde_json::Value,
        (paths, inputs): (Vec<PathBuf>, Vec<String>),
        inherited: Inherited,
        warnings: impl Fn() -> Vec<String> + 'static,
    ) -> Self {
        Self {
            stage: stage.to_owned(),
            settings,
            inputs,
            paths,
            inherited,
            warnings: Box::new(warnings),
            pending: Vec::new(),
        }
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
            earlier: self.inherited.earlier.clone(),
            warnings: self.inherited.warnings.iter().cloned().chain((self.warnings)()).collect(),
            // These two take nothing but the spots from their input, so they serve any run on the same spots.
            describes: if matches!(kind, Kind::Graph | Kind::Labels) {
                BTreeMap::new()
            } else {
                self.inherited.describes.clone()
            },
        }
    }

    /// Whether the stage that wrote `table` read `input`, which is one of this stage's too. A user's own table is trusted.
    pub fn is_made_from(&self, table: &Path, input: &Path) -> Result<bool> {
        let hash = self.paths.iter().zip(&self.inputs).find(|(path, _)| *path == input).map(|(_, hash)| hash);
        Ok(Table::provenance_of(table)?.is_none_or(|own| hash.is_some_and(|hash| own.inputs.contains(hash))))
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
