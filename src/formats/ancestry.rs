//! Where a stage's inputs come from, and whether that is one run.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::fingerprint::of_value;
use super::signature::Signature;
use super::tables::folder::spots_table;
use super::tables::weights::Arrays;
use super::tables::{Inherited, Kind, Provenance, Table, per_spot};
use super::{guarded, seal};

struct Input<'a> {
    path: &'a Path,
    provenance: Option<Provenance>,
    /// For the results that other tables describe: their kind, and a hash.
    identity: Option<(String, String)>,
}

pub struct Ancestry<'a>(Vec<Input<'a>>);

impl<'a> Ancestry<'a> {
    /// `hashes` are of the inputs' content, or none.
    pub fn of(paths: &[&'a Path], hashes: &[String]) -> Self {
        Self(paths.par_iter().enumerate().map(|(place, path)| Input::read(path, hashes.get(place))).collect())
    }

    /// What the outputs record of the stages before this one.
    pub fn inherited(&self) -> Inherited {
        let mut inherited = Inherited::default();
        for own in self.0.iter().filter_map(|input| input.provenance.as_ref()) {
            inherited.earlier.extend(own.earlier.clone());
            inherited.earlier.insert(own.stage.clone(), own.settings.clone());
            inherited.warnings.extend(own.warnings.clone());
            inherited.describes.extend(own.describes.clone());
        }
        inherited.describes.extend(self.0.iter().filter_map(|input| input.identity.clone()));
        inherited
    }

    /// Refuses, say, the markers of other domains than those given, or the weights of another training.
    pub fn check_one_run(&self) -> Result<()> {
        for (input, own) in self.0.iter().filter_map(|input| Some((input, input.provenance.as_ref()?))) {
            // For each kind of file that this one has a bond with: those given, and whether the bond holds.
            let mut bonds = BTreeMap::<String, Vec<(&Path, bool)>>::new();
            for other in self.0.iter().filter(|other| other.path != input.path) {
                let sibling =
                    other.provenance.as_ref().filter(|other| other.stage == own.stage && other.kind != own.kind);
                // Other components than an embedding's own may well be its "before".
                let is_components = other.provenance.as_ref().is_some_and(|other| other.kind == Kind::Pca);
                let described =
                    other.identity.as_ref().filter(|(kind, _)| *kind != own.kind.to_string() && !is_components);
                if let Some(sibling) = sibling {
                    let holds = (&sibling.inputs, &sibling.settings) == (&own.inputs, &own.settings);
                    bonds.entry(sibling.kind.to_string()).or_default().push((other.path, holds));
                } else if let Some((kind, hash)) = described
                    && let Some(recorded) = own.describes.get(kind)
                {
                    bonds.entry(kind.clone()).or_default().push((other.path, recorded == hash));
                }
            }
            if let Some((kind, given)) = bonds.iter().find(|(_, given)| given.iter().all(|(_, holds)| !holds)) {
                bail!(
                    "{}: this file of {} does not belong with the {kind} in {}; give files of the same run, or run {} again",
                    input.path.display(),
                    own.kind,
                    given[0].0.display(),
                    own.stage
                );
            }
        }
        Ok(())
    }
}

impl<'a> Input<'a> {
    /// A file that cannot be read says nothing here; its reader will say what is wrong.
    fn read(path: &'a Path, hash: Option<&String>) -> Self {
        let provenance = match guarded(|| Signature::of(path)) {
            // A model is made for other runs than its own.
            Ok(Signature::Safetensors) => Arrays::provenance_of(path).filter(|own| own.kind != Kind::Model),
            _ => Table::provenance_of(&spots_table(path)).ok().flatten(),
        };
        let identity = match provenance.as_ref().map(|own| own.kind) {
            // By their values, so that a user's own domains count, and an added column does not.
            Some(Kind::Domains) | None => {
                per_spot::read_domain_names(path).map(|names| (Kind::Domains, of_value(&names)))
            }
            Some(kind @ (Kind::Embedding | Kind::Markers)) if seal::is_there(path).unwrap_or(false) => {
                hash.map(|hash| (kind, hash.clone()))
            }
            // The components and their projection come from one call, and a model needs the one that led to its weights.
            Some(Kind::Pca | Kind::Projection) => {
                provenance.as_ref().map(|own| (Kind::Projection, of_value(&(&own.inputs, own.settings.to_string()))))
            }
            Some(_) => None,
        };
        Self { path, provenance, identity: identity.map(|(kind, hash)| (kind.to_string(), hash)) }
    }
}
