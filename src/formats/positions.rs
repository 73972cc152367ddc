//! Tables of spot positions.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::in_file;
use super::spot_table::BARCODE_COLUMNS;
use super::text::{Delimited, Row, is_missing, number};
use crate::core::{Position, examples};

/// Headers of x and y, best first: pixels are true distances, array indices may not be.
const COORDINATE_COLUMNS: &[[&str; 2]] = &[
    ["pxlcolinfullres", "pxlrowinfullres"],
    ["imagecol", "imagerow"],
    ["pixelx", "pixely"],
    ["x", "y"],
    ["xcoord", "ycoord"],
    ["xcentroid", "ycentroid"],
    ["centerx", "centery"],
    ["spatial1", "spatial2"],
    ["arraycol", "arrayrow"],
    ["col", "row"],
    ["column", "row"],
];

/// The spots on the tissue, and how many others the file lists.
#[derive(Default)]
pub struct Positions {
    pub barcodes: Vec<String>,
    pub positions: Vec<Position>,
    pub off_tissue: Vec<String>,
}

struct Layout {
    barcode: usize,
    coordinates: [usize; 2],
    in_tissue: Option<usize>,
}

pub fn read(path: &Path) -> Result<Positions> {
    in_file(path, || {
        let mut table = Delimited::read(path)?;
        let layout = match table.take_header(|row| Layout::from_header(row).is_some())? {
            Some(header) => Layout::from_header(&header).context("the header changed")?,
            None => Layout::from_content(&mut table.rows)?,
        };
        check_commas(&table.rows, layout.coordinates)?;
        let (mut found, mut seen) = (Positions::default(), FxHashSet::default());
        for row in &table.rows {
            ensure!(
                seen.insert(row.cell(layout.barcode)),
                "line {}: barcode {:?} occurs twice; keep one line per spot",
                row.line,
                row.cell(layout.barcode)
            );
            layout.read_row(row, &mut found).with_context(|| format!("line {}", row.line))?;
        }
        ensure!(!found.barcodes.is_empty(), "no spot in it has a position on the tissue");
        Ok(found)
    })
}

impl Layout {
    fn from_header(header: &Row) -> Option<Self> {
        let coordinates =
            COORDINATE_COLUMNS.iter().find_map(|[x, y]| Some([header.column(&[x])?, header.column(&[y])?]))?;
        Some(Self {
            barcode: header.column(BARCODE_COLUMNS).unwrap_or(0),
            coordinates,
            in_tissue: header.column(&["intissue", "ontissue"]),
        })
    }

    /// Without a known header: three columns, the six of Space Ranger and AtlasXomics, or their first four.
    fn from_content(rows: &mut Vec<Row>) -> Result<Self> {
        let is_data = |row: &Row| row.width() >= 3 && number(row.cell(1)).is_some() && number(row.cell(2)).is_some();
        // A row with any number where the coordinates go is a spot, if a faulty one, and not a title.
        let first =
            rows.iter().position(|row| [1, 2].iter().any(|&column| number(row.cell(column)).is_some())).unwrap_or(0);
        let layout = match rows[first].width() {
            3 if rows.iter().any(is_data) => Self { barcode: 0, coordinates: [1, 2], in_tissue: None },
            6 if ["0", "1"].contains(&rows[first].cell(1)) => {
                Self { barcode: 0, coordinates: [5, 4], in_tissue: Some(1) }
            }
            4 if rows[first..].iter().all(|row| ["0", "1"].contains(&row.cell(1))) => {
                Self { barcode: 0, coordinates: [3, 2], in_tissue: Some(1) }
            }
            _ => bail!(
                "line {}: cannot tell the coordinates among {}; name the columns barcode, x and y",
                rows[0].line,
                examples(&rows[0].cells)
            ),
        };
        rows.drain(..first);
        // pandas numbers columns that have no names.
        if rows[0].cell(0).is_empty() {
            rows.remove(0);
        }
        if let Some(row) = rows.iter().find(|row| row.width() > layout.coordinates[0].max(layout.coordinates[1]) + 1) {
            bail!("line {}: more cells than on the lines above; name the columns barcode, x and y", row.line);
        }
        Ok(layout)
    }

    fn read_row(&self, row: &Row, found: &mut Positions) -> Result<()> {
        let barcode = row.cell(self.barcode).to_owned();
        ensure!(
            !barcode.is_empty() && !self.coordinates.contains(&self.barcode),
            "there is no barcode; name the columns barcode, x and y"
        );
        let on_tissue = match self.in_tissue.map(|column| row.cell(column).to_lowercase()).as_deref() {
            None | Some("1" | "1.0" | "true") => true,
            Some("0" | "0.0" | "false") => false,
            Some(other) => bail!("{other:?} does not say whether the spot is on the tissue; use 1 or 0"),
        };
        let [x, y] = self.coordinates.map(|column| row.cell(column));
        if !on_tissue
            || (is_missing(x) && is_missing(y) && row.cells.len() > self.coordinates[0].max(self.coordinates[1]))
        {
            found.off_tissue.push(barcode);
            return Ok(());
        }
        let (Some(x), Some(y)) = (number(x), number(y)) else {
            bail!("the position of {barcode:?} is {x:?}, {y:?}; give two numbers, or remove the line");
        };
        found.barcodes.push(barcode);
        found.positions.push([x, y]);
        Ok(())
    }
}

/// A spot has a position if both its coordinates are finite.
pub(super) fn paired(x: &[f64], y: &[f64]) -> Vec<Option<Position>> {
    x.iter().zip(y).map(|(&x, &y)| (x.is_finite() && y.is_finite()).then_some([x, y])).collect()
}

/// `1,234` may be a thousand or about one. Only a comma that is not followed by three digits settles it.
fn check_commas(rows: &[Row], columns: [usize; 2]) -> Result<()> {
    let cells = rows.iter().flat_map(|row| columns.map(|column| (row.line, row.cell(column))));
    let mut with_comma = cells.filter(|(_, cell)| cell.contains(',')).peekable();
    let Some(&(line, example)) = with_comma.peek() else { return Ok(()) };
    let could_group = |cell: &str| {
        cell.split_once(',').is_some_and(|(whole, rest)| whole.trim_start_matches('-').len() <= 3 && rest.len() == 3)
    };
    ensure!(
        !with_comma.all(|(_, cell)| could_group(cell)),
        "line {line}: the comma in {example:?} may mark decimals or thousands; save the numbers with a decimal point and no grouping"
    );
    Ok(())
}
