//! AnnData files.

mod columns;
mod counts;
mod writer;

pub use writer::{Annotations, Column, H5adWriter, Named, SEALED_KEY};

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::hdf5::Hdf5;
use super::text::{column_key, flag};
use crate::core::{Position, positions_of};

pub struct H5ad(Hdf5);

impl H5ad {
    pub fn open(path: &Path) -> Result<Self> {
        let file = Hdf5::open(path)?;
        ensure!(
            file.has_group("obs") && file.has_group("var"),
            "this HDF5 file has no `obs` and `var` groups; if an anndata before 0.7 wrote it, save it with a newer one"
        );
        Ok(Self(file))
    }

    pub fn barcodes(&self) -> Result<Vec<String>> {
        columns::index(&self.0, "obs").context("cannot read the barcodes in `obs`")
    }

    pub fn spot_columns(&self) -> Result<Vec<String>> {
        columns::names(&self.0, "obs")
    }

    pub fn spot_column(&self, name: &str, spots: usize) -> Result<Vec<Option<String>>> {
        let values = columns::strings(&self.0, "obs", name)
            .with_context(|| format!("cannot read the column {name:?} of `obs`"))?;
        ensure!(values.len() == spots, "the column {name:?} of `obs` does not have one value per spot");
        Ok(values)
    }

    /// `obsm/spatial`, if the file has it. A spot whose position is NaN has none.
    pub fn positions(&self, spots: usize) -> Result<Option<Vec<Option<Position>>>> {
        let Some(key) = self.0.members("obsm")?.into_iter().find(|key| holds_positions(key)) else { return Ok(None) };
        let [x, y, ..] = &self.embedding_columns(&key)?[..] else { bail!("`obsm/{key}` does not have two columns") };
        ensure!(x.len() == spots && y.len() == spots, "`obsm/{key}` has {} rows for {spots} spots", x.len());
        Ok(Some(positions_of(x, y)))
    }

    /// The entries of `obsm` but for the positions.
    pub fn embedding_keys(&self) -> Result<Vec<String>> {
        Ok(self.0.members("obsm")?.into_iter().filter(|key| !holds_positions(key)).collect())
    }

    pub fn embedding_columns(&self, key: &str) -> Result<Vec<Vec<f64>>> {
        columns::numbers(&self.0, &format!("obsm/{key}")).with_context(|| format!("cannot read `obsm/{key}`"))
    }

    /// Whether each spot is on the tissue, by Space Ranger's column `in_tissue` if the file has it.
    pub fn on_tissue(&self, spots: usize) -> Result<Vec<bool>> {
        if !self.spot_columns()?.iter().any(|name| name == "in_tissue") {
            return Ok(vec![true; spots]);
        }
        Ok(self
            .spot_column("in_tissue", spots)?
            .iter()
            .map(|cell| cell.as_deref().and_then(flag) != Some(false))
            .collect())
    }
}

fn holds_positions(key: &str) -> bool {
    ["spatial", "xspatial"].contains(&column_key(key).as_str())
}
