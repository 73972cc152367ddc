//! A run's per-spot results, side by side.

use std::path::Path;

use anyhow::Result;
use arrow_array::types::{Float32Type, Float64Type};

use super::per_spot::{label_column, read_aligned, spot_columns};
use super::{Columns, Kind, Table};
use crate::core::{Labels, Spots};

/// Each spot's place in two dimensions.
pub type Layout = Vec<[f32; 2]>;

const LAYOUT_COLUMNS: [[&str; 2]; 2] = [["umap_1", "umap_2"], ["before_1", "before_2"]];

/// After integration, then before it if that is known.
pub fn umap_columns(spots: &Spots, layouts: &[Layout]) -> Columns {
    let axes =
        layouts.iter().zip(LAYOUT_COLUMNS).flat_map(|(layout, names)| [0, 1].map(|axis| (names[axis], layout, axis)));
    axes.fold(spot_columns(spots), |table, (name, layout, axis)| {
        table.numbers::<Float32Type>(name, layout.iter().map(|place| Some(place[axis])))
    })
}

#[derive(Default)]
pub struct Results {
    /// `domain`, `label` and `predicted`, where any spot has one.
    pub classes: Vec<(&'static str, Labels)>,
    /// Confidences, novelty and pseudotime.
    pub measures: Vec<(&'static str, Vec<Option<f64>>)>,
    pub layouts: Vec<Layout>,
}

impl Results {
    /// Adds what one table of this kind says.
    pub fn add(&mut self, path: &Path, kind: Kind, spots: &Spots) -> Result<()> {
        read_aligned(path, kind, spots, |table: &Table| {
            for name in ["domain", "label", "predicted"].into_iter().filter(|name| table.has(name)) {
                self.classes
                    .extend(Some((name, label_column(table, name)?)).filter(|(_, labels)| !labels.names.is_empty()));
            }
            let confidence = if kind == Kind::Domains { "domain_confidence" } else { "confidence" };
            for (column, name) in [("confidence", confidence), ("novelty", "novelty"), ("pseudotime", "pseudotime")]
                .into_iter()
                .filter(|(name, _)| table.has(name))
            {
                self.measures.extend(
                    Some((name, table.numbers::<Float64Type>(column)?))
                        .filter(|(_, values)| values.iter().any(Option::is_some)),
                );
            }
            for names in LAYOUT_COLUMNS.into_iter().take_while(|names| table.has(names[0])) {
                let [x, y] = names.map(|name| table.numbers::<Float32Type>(name));
                self.layouts.push(x?.into_iter().zip(y?).map(|(x, y)| [x, y].map(Option::unwrap_or_default)).collect());
            }
            Ok(())
        })
    }
}
