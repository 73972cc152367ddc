//! `peaks.parquet` and `features.parquet`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::types::{Float32Type, Int64Type, UInt8Type, UInt64Type};
use ndarray::Array2;
use rayon::prelude::*;

use super::per_spot::with_rows;
use super::{Columns, Kind, Table};
use crate::core::{Feature, Interval};
use crate::formats::in_file;

/// Whether the embedding may use a feature, whether a slice measured it, and whether a tile is open beyond chance.
/// Without the column, all are.
pub const SHARED: &str = "shared";
pub const MEASURED: &str = "measured";
pub const SIGNIFICANT: &str = "significant";

/// A table of features, with its columns of flags.
pub struct FeatureTable {
    pub features: Arc<Vec<Feature>>,
    pub shared: Vec<bool>,
    pub measured: Vec<bool>,
    pub significant: Vec<bool>,
}

impl FeatureTable {
    pub fn plain(features: Vec<Feature>) -> Self {
        let all = vec![true; features.len()];
        Self { shared: all.clone(), measured: all.clone(), significant: all, features: Arc::new(features) }
    }

    fn of(table: &Table, features: Arc<Vec<Feature>>) -> Result<Self> {
        let flags = |name| -> Result<Vec<bool>> {
            let cells = if table.has(name) { table.numbers::<UInt8Type>(name)? } else { vec![None; table.rows()] };
            Ok(cells.into_iter().map(|cell| cell != Some(0)).collect())
        };
        Ok(Self { features, shared: flags(SHARED)?, measured: flags(MEASURED)?, significant: flags(SIGNIFICANT)? })
    }
}

pub fn columns<'a>(features: impl Iterator<Item = &'a Feature> + Clone) -> Columns {
    let intervals = features.clone().map(|feature| feature.interval.as_ref());
    Columns::default()
        .strings("id", features.clone().map(|feature| Some(&feature.id)))
        .strings("name", features.map(|feature| Some(&feature.name)))
        .strings("contig", intervals.clone().map(|interval| Some(&interval?.contig)))
        .numbers::<Int64Type>("start", intervals.clone().map(|interval| Some(interval?.start as i64)))
        .numbers::<Int64Type>("end", intervals.map(|interval| Some(interval?.end as i64)))
}

/// The features with their means, and a row of `loadings` each.
pub fn loading_columns<'a>(
    features: impl Iterator<Item = &'a Feature> + Clone,
    means: &[f32],
    loadings: &Array2<f32>,
) -> Columns {
    with_rows(columns(features).numbers::<Float32Type>("mean", means.iter().copied().map(Some)), "loadings", loadings)
}

pub fn read(path: &Path) -> Result<Vec<Feature>> {
    in_file(path, || features_of(&Table::read(path, &[Kind::Features])?))
}

/// Tables with the first one's features share them, since comparing them is much quicker than making them.
pub fn read_each(paths: &[PathBuf]) -> Result<Vec<FeatureTable>> {
    let first = in_file(&paths[0], || Table::read(&paths[0], &[Kind::Features]))?;
    let common = Arc::new(in_file(&paths[0], || features_of(&first))?);
    let others = paths[1..].par_iter().map(|path| {
        in_file(path, || {
            let own = Table::read(path, &[Kind::Features])?;
            let are_same = own.has_same_columns(&first, &["id", "name", "contig", "start", "end"]);
            FeatureTable::of(&own, if are_same { common.clone() } else { Arc::new(features_of(&own)?) })
        })
    });
    let first = in_file(&paths[0], || FeatureTable::of(&first, common.clone()));
    [first].into_iter().chain(others.collect::<Vec<_>>()).collect()
}

/// A user's table may leave out the intervals of genes, or the names of peaks.
fn features_of(table: &Table) -> Result<Vec<Feature>> {
    let strings = |name| if table.has(name) { table.strings(name) } else { Ok(vec![None; table.rows()]) };
    let numbers =
        |name| if table.has("contig") { table.numbers::<UInt64Type>(name) } else { Ok(vec![None; table.rows()]) };
    let names = strings("id")?.into_iter().zip(strings("name")?);
    let intervals = strings("contig")?.into_iter().zip(numbers("start")?.into_iter().zip(numbers("end")?));
    let features = names.zip(intervals).enumerate().map(|(row, ((id, name), interval))| {
        let interval = match interval {
            (Some(contig), (Some(start), Some(end))) if start < end => Some(Interval { contig, start, end }),
            (None, (None, None)) => None,
            _ => bail!("row {row}: a peak needs a contig, a start and a larger end"),
        };
        let Some(id) = id.or_else(|| interval.as_ref().map(Interval::to_string)) else {
            bail!("row {row}: a feature needs an `id`, or `contig`, `start` and `end`");
        };
        Ok(Feature { name: name.unwrap_or_else(|| id.clone()), id, interval })
    });
    features.collect()
}
