//! The centres of Visium HD's segmented cells, from their outlines in GeoJSON.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::core::Position;
use crate::formats::text::Stream;

/// Whether a text file is JSON, which is never UTF-16 as a table may be.
pub fn are_in(path: &Path) -> Result<bool> {
    let mut stream = Stream::open(path)?;
    Ok(stream.skip_byte_order_mark().is_ok() && stream.fill_buf()?.trim_ascii_start().starts_with(b"{"))
}

/// Each cell's barcode and centroid. Only one outline is held at a time.
pub fn read(path: &Path) -> Result<Vec<Cell>> {
    #[derive(Deserialize)]
    struct Collection {
        features: Vec<Cell>,
    }
    let mut stream = Stream::open(path)?;
    stream.skip_byte_order_mark()?;
    let collection: Collection = serde_json::from_reader(BufReader::new(stream))
        .context("it is truncated, or is not Space Ranger's cell_segmentations.geojson")?;
    Ok(collection.features)
}

#[derive(Deserialize)]
#[serde(from = "Outline")]
pub struct Cell {
    pub barcode: String,
    pub centre: Option<Position>,
}

#[derive(Deserialize)]
struct Outline {
    properties: Properties,
    geometry: Option<Geometry>,
}

#[derive(Deserialize)]
struct Properties {
    cell_id: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry {
    Point(Position),
    Polygon(Vec<Vec<Position>>),
    MultiPolygon(Vec<Vec<Vec<Position>>>),
}

impl From<Outline> for Cell {
    fn from(Outline { properties, geometry }: Outline) -> Self {
        let id = properties.cell_id.as_str().map_or_else(|| properties.cell_id.to_string(), str::to_owned);
        let barcode = crate::formats::text::integer(id.as_bytes()).map_or(id, |number| format!("cellid_{number:09}-1"));
        let centre = geometry.and_then(|geometry| match geometry {
            Geometry::Point(point) => Some(point),
            Geometry::Polygon(rings) => centroid(&[rings]),
            Geometry::MultiPolygon(polygons) => centroid(&polygons),
        });
        Self { barcode, centre }
    }
}

/// The centre of the area. A polygon's first ring is its edge, and any others are holes.
fn centroid(polygons: &[Vec<Vec<Position>>]) -> Option<Position> {
    let origin = *polygons.first()?.first()?.first()?;
    let mut total = [0.0; 3];
    for (number, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
        let (corners, mut sums) = (ring.iter().map(|[x, y]| [x - origin[0], y - origin[1]]), [0.0f64; 3]);
        for ([x, y], [next_x, next_y]) in corners.clone().zip(corners.cycle().skip(1)) {
            let area = x * next_y - next_x * y;
            sums = [sums[0] + area * (x + next_x), sums[1] + area * (y + next_y), sums[2] + area];
        }
        let sign = sums[2].signum() * if number == 0 { 1.0 } else { -1.0 };
        total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sign * sum);
    }
    Some([0, 1].map(|axis| origin[axis] + if total[2] > 0.0 { total[axis] / (3.0 * total[2]) } else { 0.0 }))
}
