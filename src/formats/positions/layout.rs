//! Which columns of a table of positions are which.

use anyhow::{Context, Result, bail};

use crate::core::examples;
use crate::formats::spot_table::{BARCODE_COLUMNS, SAMPLE_COLUMNS};
use crate::formats::text::{Row, column_key, flag, number};

/// Headers of x and y, best first: pixels are true distances, array indices may not be.
const COORDINATE_COLUMNS: &[[&str; 2]] = &[
    ["pxlcolinfullres", "pxlrowinfullres"],
    ["imagecol", "imagerow"],
    ["pixelx", "pixely"],
    ["x", "y"],
    ["xcoord", "ycoord"],
    ["xcentroid", "ycentroid"],
    ["centerx", "centery"],
    ["centerxglobalpx", "centeryglobalpx"],
    ["centroidx", "centroidy"],
    ["spatialx", "spatialy"],
    ["xpixel", "ypixel"],
    ["spatial1", "spatial2"],
    ["arraycol", "arrayrow"],
    ["arrayx", "arrayy"],
    ["col", "row"],
    ["column", "row"],
];

pub struct Layout {
    pub barcode: usize,
    /// x, then y.
    pub coordinates: [usize; 2],
    pub in_tissue: Option<usize>,
    pub counts_array_places: bool,
}

pub fn unknown(row: &Row) -> String {
    format!(
        "cannot tell the barcode and the coordinates among {}; name the columns barcode, x and y",
        examples(&row.cells)
    )
}

impl Layout {
    fn plain(barcode: usize, coordinates: [usize; 2]) -> Self {
        Self { barcode, coordinates, in_tissue: None, counts_array_places: false }
    }

    pub fn from_header(header: &Row) -> Option<Self> {
        let keys: Vec<String> = header.cells.iter().map(|cell| column_key(cell)).collect();
        let place = |name: &str| keys.iter().position(|key| key == name);
        let coordinates = COORDINATE_COLUMNS.iter().find_map(|[x, y]| Some([place(x)?, place(y)?]))?;
        let first_other = (0..header.cells.len())
            .find(|&column| !coordinates.contains(&column) && Some(column) != header.column(SAMPLE_COLUMNS));
        Some(Self {
            barcode: header.column(BARCODE_COLUMNS).or(header.column(&["indexlevel0"])).or(first_other).unwrap_or(0),
            coordinates,
            in_tissue: header.column(&["intissue", "ontissue", "tissue"]),
            counts_array_places: ["arrayrow", "row"].contains(&column_key(header.cell(coordinates[1])).as_str()),
        })
    }

    /// Every column that says where a spot lies, if any two do.
    pub fn columns_of_place(header: &Row) -> Vec<usize> {
        let Some(best) = Self::from_header(header) else { return Vec::new() };
        let pairs = COORDINATE_COLUMNS.iter().filter_map(|[x, y]| Some([header.column(&[x])?, header.column(&[y])?]));
        pairs.flatten().chain(best.in_tissue).chain(header.column(&["z", "zcentroid", "centerz"])).collect()
    }

    /// Exactly two columns of numbers, and one other or one that is named as a barcode.
    pub fn from_kinds(header: &Row, holds_numbers: impl Fn(usize) -> bool) -> Option<Self> {
        let named = header.column(BARCODE_COLUMNS);
        let (numbers, others): (Vec<usize>, Vec<usize>) =
            (0..header.width()).filter(|&column| Some(column) != named).partition(|&column| holds_numbers(column));
        Some(Self::plain(named.or(others.first().copied().filter(|_| others.len() == 1))?, numbers.try_into().ok()?))
    }

    /// Without a known header: a barcode and two numbers, the six columns of Space Ranger and AtlasXomics,
    /// their first four, or DBiT's names of the form `12x34`. The rows above the spots are removed.
    pub fn from_content(rows: &mut Vec<Row>) -> Result<Self> {
        if let Some(spots) = named_by_place(rows) {
            *rows = spots;
            return Ok(Self::plain(0, [1, 2]));
        }
        // A row with any number where coordinates may go is a spot, if a faulty one, and not a title.
        let has_number = |row: &Row| row.cells.iter().skip(1).any(|cell| number(cell).is_some());
        let mut first = rows.iter().position(has_number).unwrap_or(0);
        // pandas numbers columns that have no names.
        first += usize::from(rows[first].cell(0).is_empty() && first + 1 < rows.len());
        let (spot, is_flag) = (&rows[first], |row: &Row| flag(row.cell(1)).is_some());
        let header = rows[..first].last().filter(|row| row.width() == spot.width()).unwrap_or(spot);
        let layout = match spot.width() {
            6 if is_flag(spot) => Some(Self { in_tissue: Some(1), ..Self::plain(0, [5, 4]) }),
            4 if rows[first..].iter().all(is_flag) => {
                Some(Self { in_tissue: Some(1), counts_array_places: true, ..Self::plain(0, [3, 2]) })
            }
            width => Self::from_kinds(header, |column| number(spot.cell(column)).is_some())
                .or((width == 3 && has_number(spot)).then(|| Self::plain(0, [1, 2]))),
        };
        let (layout, width) =
            (layout.with_context(|| format!("line {}: {}", rows[0].line, unknown(&rows[0])))?, spot.width());
        rows.drain(..first);
        if let Some(row) = rows.iter().find(|row| row.width() > width) {
            bail!("line {}: more cells than on the lines above; name the columns barcode, x and y", row.line);
        }
        Ok(layout)
    }
}

/// Rows of barcode, x and y, from a list of names such as `12x34` or a table that pairs each with a barcode.
fn named_by_place(rows: &[Row]) -> Option<Vec<Row>> {
    let spot = |line: u64, barcode: &str, name: &str| {
        let (x, y) = name.split_once('x').filter(|(x, y)| x.parse::<u32>().and(y.parse::<u32>()).is_ok())?;
        Some(Row { line, cells: [barcode, x, y].map(str::to_owned).to_vec() })
    };
    let names = rows
        .iter()
        .flat_map(|row| row.cells.iter().filter(|cell| !cell.is_empty()).map(|cell| spot(row.line, cell, cell)));
    names.collect::<Option<_>>().or_else(|| {
        let paired = |row: &Row| match &row.cells[row.width().checked_sub(2)?..row.width()] {
            [first, second] => spot(row.line, first, second).or(spot(row.line, second, first)),
            _ => None,
        };
        let headers = usize::from(paired(&rows[0]).is_none());
        rows[headers..].iter().map(paired).collect::<Option<Vec<_>>>().filter(|spots| !spots.is_empty())
    })
}
