//! Which of a matrix's barcodes are spots on the tissue, and why the others are left out.

use std::path::Path;

use anyhow::{Result, ensure};
use tracing::warn;

use crate::core::{Csr, Position, Spots, examples};
use crate::formats::positions::Positions;
use crate::formats::sections::Mark;
use crate::formats::spot_table::{Match, SpotFinder, SpotNames};
use crate::formats::tables::dropped::Dropped;
use crate::methods::evidence::tissue_mismatch;
use crate::stages::evidence::Trust;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    OffTissue,
    Unplaced,
}

impl Absence {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OffTissue => "off the tissue",
            Self::Unplaced => "no position",
        }
    }
}

/// Each of a matrix's barcodes, with its position if the slice has any.
pub struct Placed {
    places: Vec<Result<Option<Position>, Absence>>,
    /// The barcodes that the table has on the tissue, and the matrix lacks.
    uncounted: Vec<String>,
}

impl Placed {
    pub fn by_matrix(positions: Option<Vec<Option<Position>>>, barcodes: usize) -> Self {
        let places = match positions {
            Some(all) => all.into_iter().map(|own| own.map(Some).ok_or(Absence::Unplaced)).collect(),
            None => vec![Ok(None); barcodes],
        };
        Self { places, uncounted: Vec::new() }
    }

    /// The table's marks of sections are added to the matrix's.
    pub fn by_table(spots: &Spots, table: Positions, path: &Path, marks: &mut Vec<Mark>) -> Result<Self> {
        let Positions { barcodes, positions, off_tissue, marks: own_marks, .. } = table;
        let listed = Spots::of_sample(&spots.samples[0], [barcodes, off_tissue].concat(), Vec::new());
        let found =
            SpotFinder::new(&listed).find(&SpotNames { samples: None, barcodes: spots.barcodes.clone() }, Some(0));
        let rows: Vec<Option<usize>> =
            found.into_iter().map(|found| if let Match::Spot(row) = found { Some(row) } else { None }).collect();
        // A raw matrix has many more barcodes than the table, and a filtered one many fewer.
        let matched = rows.iter().flatten().count();
        let summary = format!("{matched} of its {} barcodes", spots.len());
        ensure!(
            2 * matched > spots.len().min(positions.len()),
            "only {summary} ({}) are among those of {} ({}); give the positions of this slice",
            examples(&spots.barcodes),
            path.display(),
            examples(&listed.barcodes)
        );
        let absent = spots.barcodes.iter().zip(&rows).filter(|(_, row)| row.is_none()).map(|(barcode, _)| barcode);
        if matched < spots.len() {
            warn!(
                "{}: only {summary} are in {}; the others ({}) are left out",
                spots.samples[0],
                path.display(),
                examples(absent)
            );
        }
        // A barcode that is not on the tissue is left out, so any row will do for it.
        let on_tissue: Vec<usize> =
            rows.iter().map(|row| row.filter(|&row| row < positions.len()).unwrap_or(0)).collect();
        marks.extend(own_marks.iter().map(|mark| mark.select(&on_tissue)));
        let mut uncounted: Vec<Option<String>> = listed.barcodes.into_iter().map(Some).collect();
        rows.iter().flatten().for_each(|&row| uncounted[row] = None);
        let place = |row: Option<usize>| {
            positions.get(row.ok_or(Absence::Unplaced)?).map(|&position| Some(position)).ok_or(Absence::OffTissue)
        };
        Ok(Self {
            places: rows.into_iter().map(place).collect(),
            uncounted: uncounted.into_iter().take(positions.len()).flatten().collect(),
        })
    }

    /// The positions, if the slice has any, and the rows to keep. `on_tissue` is what the matrix itself says.
    pub fn finish(
        self,
        spots: &Spots,
        on_tissue: &[bool],
        dropped: &mut Vec<Dropped>,
    ) -> (Option<Vec<Option<Position>>>, Vec<usize>) {
        let absence = |row: usize| if on_tissue[row] { self.places[row].err() } else { Some(Absence::OffTissue) };
        for kind in [Absence::OffTissue, Absence::Unplaced] {
            let rows = (0..spots.len()).filter(|&row| absence(row) == Some(kind));
            dropped.extend(Dropped::new(&spots.samples[0], rows.map(|row| spots.barcodes[row].clone()), kind.reason()));
        }
        let rows = (0..spots.len()).filter(|&row| absence(row).is_none()).collect();
        dropped.extend(Dropped::new(&spots.samples[0], self.uncounted, "on the tissue, but not in the matrix"));
        let positions: Vec<_> = self.places.into_iter().map(Result::unwrap_or_default).collect();
        (positions.iter().any(Option::is_some).then_some(positions), rows)
    }
}

/// Sections on one kind of array have the same barcodes, so only the tissue's outline tells their tables apart.
pub fn check_tissue_fits(placed: &Placed, counts: &Csr<u32>, table: &Path, trust: Trust) -> Result<()> {
    let depths = |is_wanted: fn(&Result<Option<Position>, Absence>) -> bool| -> Vec<f64> {
        (0..counts.rows()).filter(|&row| is_wanted(&placed.places[row])).map(|row| counts.row_total(row)).collect()
    };
    let outside = depths(Result::is_err);
    if outside.is_empty() {
        return Ok(());
    }
    let inside = [depths(Result::is_ok), vec![0.0; placed.uncounted.len()]].concat();
    let Some([empty, full]) = tissue_mismatch(&inside, &outside) else { return Ok(()) };
    trust.refuse(format!(
        "{} seems to be the positions of another section: {empty} of the {} spots that it puts on the tissue have few counts or none, \
         while {full} other barcodes are as deep as tissue; give the positions of this slice",
        table.display(),
        inside.len()
    ))
}
