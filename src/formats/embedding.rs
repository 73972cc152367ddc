//! An embedding from any tool: a Parquet or text table, or an entry of an h5ad's `obsm`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use ndarray::{Array2, Axis};
use tracing::{info, warn};

use super::in_file;
use super::spot_table::{Match, Source, SpotFinder, SpotNames, SpotTable};
use super::tables::{Kind, Table, check_kind, per_spot};
use super::text::{Row, column_key, number};
use crate::core::positions_of;
use crate::core::{Position, Spots, examples};

/// The sample of all spots in a table that names none.
const UNNAMED_SAMPLE: &str = "all";

pub struct Embedding {
    pub names: SpotNames,
    pub positions: Option<Vec<Option<Position>>>,
    values: Array2<f32>,
}

/// `key` is the entry of an h5ad's `obsm`. `sample_column` overrides the usual names of that column.
pub fn read(path: &Path, key: Option<&str>, sample_column: Option<&str>) -> Result<Embedding> {
    in_file(path, || {
        // pandas calls unnamed columns 0, 1, 2, so only a fraction shows that a row holds values.
        let holds_values =
            |row: &Row| row.cells.iter().any(|cell| number(cell).is_some_and(|value| value.fract() != 0.0));
        let table = SpotTable::open(path, |row, widest| row.width() + 1 >= widest && !holds_values(row))?;
        let names = table.spot_names(sample_column)?;
        ensure!(!names.barcodes.is_empty(), "it has no rows");
        ensure!(
            !names.barcodes.iter().all(|barcode| barcode.contains('.') && number(barcode).is_some()),
            "no column names the spots; add one called `barcode`"
        );
        let (values, positions) = match (&table.source, key) {
            (Source::H5ad { file, .. }, _) => {
                let keys = file.embedding_keys()?;
                let key = match (key, keys.as_slice()) {
                    (Some(key), _) if keys.iter().any(|known| known == key) => key,
                    (None, [only]) => only,
                    _ => bail!("name the entry of `obsm` to score, as FILE:KEY; its entries are: {}", keys.join(", ")),
                };
                (side_by_side(&file.embedding_columns(key)?, &names)?, file.positions(names.barcodes.len())?)
            }
            (_, Some(key)) => bail!("only an h5ad has entries such as {key:?}; give the file alone"),
            (Source::Table(own), None) if own.has("embedding") => {
                (per_spot::matrix_of(own, "embedding")?, positions(&table)?)
            }
            (source, None) => {
                if let Source::Table(_) = source {
                    check_kind(Table::provenance_of(path)?.as_ref(), &[Kind::Embedding, Kind::Pca])?;
                }
                (side_by_side(&dimensions(&table, sample_column, path)?, &names)?, positions(&table)?)
            }
        };
        per_spot::check_finite(&names.barcodes, &values)?;
        Ok(Embedding { names, positions, values })
    })
}

fn positions(table: &SpotTable) -> Result<Option<Vec<Option<Position>>>> {
    let coordinate = |name| table.column(name).map_or(Ok(None), |column| table.numbers(column));
    Ok(coordinate("x")?.zip(coordinate("y")?).map(|(x, y)| positions_of(&x, &y)))
}

/// The one family of numbered columns, such as `PC_1`, `PC_2`. Any other number, a depth or a label's code,
/// would swamp the embedding or leak the answer.
fn dimensions(table: &SpotTable, sample_column: Option<&str>, path: &Path) -> Result<Vec<Vec<f64>>> {
    let mut families: Vec<(String, Vec<usize>, Vec<Vec<f64>>)> = Vec::new();
    for column in table.value_columns(sample_column) {
        let key = column_key(table.header.cell(column));
        let stem = key.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let Some(values) = (stem != key).then(|| table.numbers(column)).transpose()?.flatten() else { continue };
        match families.iter_mut().find(|family| family.0 == stem) {
            Some((_, columns, all)) => {
                columns.push(column);
                all.push(values);
            }
            None => families.push((stem.to_owned(), vec![column], vec![values])),
        }
    }
    if families.iter().any(|family| family.1.len() > 1) {
        families.retain(|family| family.1.len() > 1);
    }
    ensure!(
        table.header.line > 0 || !matches!(table.source, Source::Text(_)),
        "it has no header; add one: sample, barcode, dim1, dim2 and so on"
    );
    let first_names = examples(families.iter().map(|family| table.header.cell(family.1[0])));
    ensure!(families.len() < 2, "it has several embeddings ({first_names}); keep the columns of one");
    let Some((_, columns, values)) = families.pop() else {
        bail!(
            "none of its columns ({}) is numbered; name the dimensions dim1, dim2 and so on",
            examples(&table.header.cells)
        );
    };
    info!(
        "{}: the dimensions are {first_names} to {:?}",
        path.display(),
        table.header.cell(columns[columns.len() - 1])
    );
    Ok(values)
}

fn side_by_side(columns: &[Vec<f64>], names: &SpotNames) -> Result<Array2<f32>> {
    let rows = names.barcodes.len();
    ensure!(
        !columns.is_empty() && columns.iter().all(|column| column.len() == rows),
        "the embedding does not have a row per spot"
    );
    Ok(Array2::from_shape_fn((rows, columns.len()), |(row, column)| columns[column][row] as f32))
}

impl Embedding {
    pub fn spots(&self) -> Result<Spots> {
        let mut spots = self.names.to_spots(UNNAMED_SAMPLE);
        spots.positions = self.positions.clone().unwrap_or(spots.positions);
        spots.check_unique().map(|()| spots)
    }

    /// The values in the order of the finder's spots, all of which it must have.
    pub fn aligned_to(self, finder: &SpotFinder<'_>) -> Result<Array2<f32>> {
        let (spots, names) = (finder.spots, &self.names);
        if !finder.knows_samples_of(names) && finder.is_in_order(names) {
            return Ok(self.values);
        }
        let mut rows = vec![None; spots.len()];
        for (row, found) in finder.find(names, None).into_iter().enumerate() {
            match found {
                Match::Ambiguous => bail!(
                    "{:?} could be in several slices; add a `sample` column with their names ({})",
                    names.describe(row),
                    examples(&spots.samples)
                ),
                Match::Spot(spot) => ensure!(
                    rows[spot].replace(row).is_none(),
                    "{:?} occurs twice; keep one row per spot",
                    names.describe(row)
                ),
                Match::Elsewhere | Match::None => {}
            }
        }
        let missing: Vec<usize> = (0..spots.len()).filter(|&spot| rows[spot].is_none()).collect();
        ensure!(
            missing.is_empty(),
            "it lacks {} of the {} spots to score ({}); its own are {}; give embeddings of the same spots",
            missing.len(),
            spots.len(),
            examples(missing.iter().map(|&spot| format!("{} {}", spots.sample_of(spot), spots.barcodes[spot]))),
            examples((0..names.barcodes.len()).map(|row| names.describe(row)))
        );
        if names.barcodes.len() > spots.len() {
            warn!(
                "an embedding has {} spots that the other inputs lack; they are not scored",
                names.barcodes.len() - spots.len()
            );
        }
        Ok(self.values.select(Axis(0), &rows.into_iter().flatten().collect::<Vec<_>>()))
    }
}
