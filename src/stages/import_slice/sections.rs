//! Several sections in one file: picking one, and refusing to take them for one slice.

use std::path::Path;

use anyhow::{Error, Result, ensure};
use tracing::warn;

use super::ImportSlice;
use crate::core::{Position, Spots, examples};
use crate::formats::matrix::Matrix;
use crate::formats::positions::Positions;
use crate::formats::sections::{Mark, Weight};
use crate::formats::spot_table::SpotTable;
use crate::formats::subset::Subset;
use crate::methods::spatial_graph::check_scale;
use crate::methods::stacking::{overlap, stacked_spots};

impl ImportSlice {
    /// Where the matrix did not say which spots are this slice's, the table of positions may.
    pub(super) fn own_rows(&self, path: &Path, mut matrix: Matrix, table: Option<&Positions>) -> Result<Matrix> {
        let elsewhere = table.and_then(|table| table.elsewhere.as_ref());
        match &self.subset {
            _ if matrix.is_subset => return Ok(matrix),
            Some(subset) if self.paired_rna || elsewhere.is_some() => subset.respell(&mut matrix.barcodes),
            Some(subset) => check_applies(subset, &matrix.barcodes, path)?,
            None => {}
        }
        let Some(elsewhere) = elsewhere else { return Ok(matrix) };
        let rows: Vec<usize> =
            (0..matrix.barcodes.len()).filter(|&row| !elsewhere.contains(&matrix.barcodes[row])).collect();
        ensure!(!rows.is_empty(), "the table of positions gives all its spots to other slices");
        Ok(matrix.into_rows(&rows))
    }

    /// Stacked sections would get neighbours in each other, and would not be integrated.
    pub(super) fn check_one_section(&self, spots: &Spots, marks: &[Mark]) -> Result<()> {
        let positions: Vec<Position> = spots.positions.iter().flatten().copied().collect();
        check_scale(&positions)?;
        let (tags, trust) = (Mark::on_barcodes(&spots.barcodes), self.settings.trust);
        let mut several: Vec<&Mark> = marks.iter().chain(&tags).filter(|mark| mark.parts_spots()).collect();
        several.sort_by_key(|mark| mark.weight);
        let stacked = stacked_spots(&positions);
        for mark in &several {
            let is_conclusive = match mark.weight {
                Weight::Library => true,
                // Dissociated cells of several samples are no sections, and may be pooled.
                Weight::Section => !positions.is_empty(),
                Weight::Hint | Weight::Faint => stacked.is_some() || overlap(&positions, &mark.values)?,
            };
            if is_conclusive {
                let [cause, remedy] = describe(mark);
                return trust.refuse(format!("{cause}; {remedy}"));
            }
        }
        if let Some(repeats) = stacked {
            return trust.refuse(format!(
                "{repeats} of its {} spots have the position of another, so it holds several sections; \
                 give each a row of the sheet, with its own file or a `subset` such as section=1",
                spots.len()
            ));
        }
        if let Some([cause, remedy]) =
            several.first().copied().filter(|mark| mark.weight != Weight::Faint).map(describe)
        {
            warn!("{}: {cause}, but it is taken as one slice; to part them, {remedy}", self.sample);
        }
        Ok(())
    }
}

/// For a subset that no column took up: the barcodes must all have its tag.
pub fn check_applies(subset: &Subset, barcodes: &[String], path: &Path) -> Result<()> {
    let columns = || {
        SpotTable::open(path, |_, _| true)
            .map_or("none".to_owned(), |table| table.header.cells[..table.header.cells.len().min(30)].join(", "))
    };
    ensure!(subset.is_of_barcodes(), "there is no column {:?} for the subset; there are: {}", subset.column, columns());
    ensure!(
        barcodes.iter().all(|barcode| subset.has_tag_of(barcode)),
        "no spot has {subset}; its barcodes are {}",
        examples(barcodes)
    );
    Ok(())
}

/// Barcodes repeat where sections were stacked, and a column may then part them.
pub fn with_remedy(repeat: Error, marks: &[Mark]) -> Error {
    match marks.iter().find(|mark| mark.parts_spots()).map(describe) {
        Some([cause, remedy]) => repeat.context(format!("{cause}; {remedy}")),
        None => repeat,
    }
}

/// The cause and the remedy.
fn describe(mark: &Mark) -> [String; 2] {
    let (values, name) = (mark.distinct(), &mark.name);
    [
        format!("it holds several samples, by `{name}` ({})", examples(&values)),
        format!(
            "pick one with a `subset` such as {name}={}, in a row of the sheet for each",
            values.first().unwrap_or(&"")
        ),
    ]
}
