//! CosMx numbers its cells afresh in each field of view.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::formats::text::{Row, integer};

pub struct FieldCells {
    /// `7_2` for cell 7 of field 2, as Seurat and Squidpy name it.
    pub names: Vec<String>,
    /// Cell 0 stands for the transcripts outside any cell.
    pub are_cells: Vec<bool>,
}

impl FieldCells {
    /// If a table names its rows in this way.
    pub fn find(header: &Row, cells: impl Fn(usize) -> Result<Vec<String>>) -> Result<Option<Self>> {
        // Newer exports also have a `cell_id`, which is not a number.
        let vendors = header.cells.iter().position(|name| name == "cell_ID");
        let (Some(field), Some(cell)) = (header.column(&["fov"]), vendors.or(header.column(&["cellid"]))) else {
            return Ok(None);
        };
        let (fields, numbers) = (cells(field)?, cells(cell)?);
        let Some(numbers) = numbers.iter().map(|cell| integer(cell.as_bytes())).collect::<Option<Vec<u64>>>() else {
            return Ok(None);
        };
        let fields =
            fields.into_iter().map(|field| integer(field.as_bytes()).map_or(field, |number| number.to_string()));
        let repeat = || numbers.iter().collect::<FxHashSet<_>>().len() < numbers.len();
        Ok((vendors.is_some() || repeat()).then(|| Self {
            names: numbers.iter().zip(fields).map(|(number, field)| format!("{number}_{field}")).collect(),
            are_cells: numbers.iter().map(|&number| number > 0).collect(),
        }))
    }
}
