//! AnnData files.

mod columns;
mod counts;
mod obs;
mod writer;

pub use writer::{Annotations, Column, H5adWriter, Named, SEALED_KEY};

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::hdf5::Hdf5;
use super::positions::{Layout, to_true_distances};
use super::text::{Row, column_key, flag, number};
use crate::core::{Position, positions_of};

/// Entries of `obsm`, best first. For CosMx, Squidpy's and SpatialData's `spatial` starts afresh in each field of view,
/// and the first [`ACROSS_FIELDS`] have the whole slide.
const POSITION_KEYS: &[&str] =
    &["spatialfov", "global", "spatial", "xspatial", "spatialcoords", "coordinates", "coords"];
const ACROSS_FIELDS: usize = 2;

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

    /// From `obsm`, or else from columns of `obs`. A spot whose position is NaN has none.
    pub fn positions(&self, spots: usize) -> Result<Option<Vec<Option<Position>>>> {
        let keys = self
            .0
            .members("obsm")?
            .into_iter()
            .filter_map(|key| Some((rank_as_positions(&key)?, key != "spatial", key)));
        let has_fields = self.spot_columns()?.iter().any(|name| column_key(name) == "fov");
        let Some((.., key)) = keys.filter(|(rank, ..)| has_fields || *rank >= ACROSS_FIELDS).min() else {
            return self.positions_in_obs(spots);
        };
        let [x, y, ..] = &self.embedding_columns(&key)?[..] else { bail!("`obsm/{key}` does not have two columns") };
        ensure!(x.len() == spots && y.len() == spots, "`obsm/{key}` has {} rows for {spots} spots", x.len());
        Ok(Some(positions_of(x, y)))
    }

    fn positions_in_obs(&self, spots: usize) -> Result<Option<Vec<Option<Position>>>> {
        let header = Row { line: 0, cells: self.spot_columns()? };
        let Some(layout) = Layout::from_header(&header) else { return Ok(None) };
        let numbers = |column: usize| {
            let cells = self.spot_column(header.cell(column), spots)?;
            anyhow::Ok(
                cells.iter().map(|cell| cell.as_deref().and_then(number).unwrap_or(f64::NAN)).collect::<Vec<_>>(),
            )
        };
        let mut positions = positions_of(&numbers(layout.coordinates[0])?, &numbers(layout.coordinates[1])?);
        if layout.counts_array_places {
            to_true_distances(positions.iter_mut().flatten().collect());
        }
        Ok(positions.iter().any(Option::is_some).then_some(positions))
    }

    /// The entries of `obsm` but for the positions.
    pub fn embedding_keys(&self) -> Result<Vec<String>> {
        Ok(self.0.members("obsm")?.into_iter().filter(|key| rank_as_positions(key).is_none()).collect())
    }

    pub fn embedding_columns(&self, key: &str) -> Result<Vec<Vec<f64>>> {
        columns::numbers(&self.0, &format!("obsm/{key}")).with_context(|| format!("cannot read `obsm/{key}`"))
    }

    /// Whether each spot is on the tissue, by Space Ranger's column `in_tissue` if the file has it.
    pub fn on_tissue(&self, spots: usize) -> Result<Vec<bool>> {
        let Some(name) = self.spot_columns()?.into_iter().find(|name| column_key(name) == "intissue") else {
            return Ok(vec![true; spots]);
        };
        Ok(self.spot_column(&name, spots)?.iter().map(|cell| cell.as_deref().and_then(flag) != Some(false)).collect())
    }
}

fn rank_as_positions(key: &str) -> Option<usize> {
    POSITION_KEYS.iter().position(|known| *known == column_key(key))
}
