//! An embedding from any tool: our table, another Parquet or text table, or an entry of an h5ad's `obsm`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow::datatypes::Float64Type;
use ndarray::{Array2, Axis};
use rustc_hash::FxHashMap;

use super::h5ad::H5ad;
use super::in_file;
use super::positions::{BARCODE_COLUMNS, number, paired};
use super::signature::Signature;
use super::tables::{Kind, Table, per_spot};
use super::text::{Delimited, Row, column_key};
use crate::core::{Position, Spots, examples};

/// Headers of a column of slices' names, as `column_key` spells them, best first.
const SAMPLE_COLUMNS: &[&str] =
    &["sample", "sampleid", "slice", "slicename", "section", "libraryid", "batch", "origident"];
/// What pandas calls an index that has no name.
const INDEX_COLUMNS: &[&str] = &["indexlevel0", "index", ""];
/// Columns of numbers that describe a spot but are no part of its embedding.
const ANNOTATION_COLUMNS: &[&str] = &["x", "y", "label", "domain", "cluster", "leiden", "louvain"];
/// The sample of all spots in a table that names none.
const UNNAMED_SAMPLE: &str = "all";

pub struct Embedding {
    pub spots: Spots,
    pub values: Array2<f32>,
    /// Whether the file says which slice each spot is from.
    pub names_samples: bool,
}

/// `key` is the entry of an h5ad's `obsm`. `sample_column` overrides the usual names of that column.
pub fn read(path: &Path, key: Option<&str>, sample_column: Option<&str>) -> Result<Embedding> {
    let signature = in_file(path, || Signature::of(path))?;
    if signature.is_table() && in_file(path, || Table::is_ours_or_like_ours(path))? {
        let (spots, values) = per_spot::read_embedding(path, &[Kind::Embedding, Kind::Pca])?;
        return Ok(Embedding { spots, values, names_samples: true });
    }
    in_file(path, || match signature {
        Signature::Hdf5 => from_h5ad(&H5ad::open(path)?, key, sample_column),
        _ if signature.is_table() => from_table(&Table::read_any(path)?, sample_column),
        _ => from_text(Delimited::read(path)?, sample_column),
    })
}

/// Which of a table's columns hold what.
struct Layout {
    barcode: usize,
    sample: Option<usize>,
    position: Option<[usize; 2]>,
    /// The columns that may be part of the embedding, if they hold numbers.
    rest: Vec<usize>,
}

impl Layout {
    fn of(header: &Row, sample_column: Option<&str>) -> Result<Self> {
        let barcode = header.column(BARCODE_COLUMNS).or(header.column(INDEX_COLUMNS)).unwrap_or(0);
        let sample = find_sample_column(header, sample_column)?;
        let position = header.column(&["x"]).zip(header.column(&["y"])).map(<[usize; 2]>::from);
        let is_known = |name: &str| {
            [SAMPLE_COLUMNS, INDEX_COLUMNS, ANNOTATION_COLUMNS]
                .iter()
                .any(|known| known.contains(&column_key(name).as_str()))
        };
        let rest = (0..header.cells.len())
            .filter(|&column| column != barcode && Some(column) != sample && !is_known(header.cell(column)));
        Ok(Self { barcode, sample, position, rest: rest.collect() })
    }
}

pub(super) fn find_sample_column(header: &Row, wanted: Option<&str>) -> Result<Option<usize>> {
    let named = wanted.map(|name| {
        header
            .column(&[&column_key(name)])
            .with_context(|| format!("there is no column {name:?} among {}", examples(&header.cells)))
    });
    Ok(named.transpose()?.or(header.column(SAMPLE_COLUMNS)))
}

fn from_h5ad(file: &H5ad, key: Option<&str>, sample_column: Option<&str>) -> Result<Embedding> {
    let (keys, barcodes) = (file.embedding_keys()?, file.barcodes()?);
    let key = match (key, keys.as_slice()) {
        (Some(key), _) if keys.iter().any(|known| known == key) => key,
        (None, [only]) => only,
        _ => bail!("name the entry of `obsm` to score, as FILE:KEY; its entries are: {}", keys.join(", ")),
    };
    let positions = file.positions(barcodes.len())?;
    assemble(barcodes, samples_of(file, sample_column)?, positions, &file.embedding_columns(key)?)
}

/// Each spot's sample, if `obs` has a column for it.
pub(super) fn samples_of(file: &H5ad, sample_column: Option<&str>) -> Result<Option<Vec<String>>> {
    let header = Row { line: 0, cells: file.spot_columns()? };
    let Some(column) = find_sample_column(&header, sample_column)? else { return Ok(None) };
    file.spot_column(header.cell(column))?
        .into_iter()
        .collect::<Option<_>>()
        .map(Some)
        .context("a spot's sample is missing")
}

fn from_table(table: &Table, sample_column: Option<&str>) -> Result<Embedding> {
    let header = Row { line: 0, cells: table.names().map(str::to_owned).collect() };
    let layout = Layout::of(&header, sample_column)?;
    let numbers = |column: usize| {
        anyhow::Ok(
            table
                .numbers::<Float64Type>(header.cell(column))?
                .into_iter()
                .map(|value| value.unwrap_or(f64::NAN))
                .collect::<Vec<_>>(),
        )
    };
    let columns: Vec<Vec<f64>> = if table.has("embedding") {
        let matrix = per_spot::matrix_of(table, "embedding")?;
        matrix.columns().into_iter().map(|column| column.iter().copied().map(f64::from).collect()).collect()
    } else {
        layout
            .rest
            .iter()
            .filter(|&&column| table.holds_numbers(header.cell(column)))
            .map(|&column| numbers(column))
            .collect::<Result<_>>()?
    };
    let positions = layout.position.map(|[x, y]| anyhow::Ok(paired(&numbers(x)?, &numbers(y)?))).transpose()?;
    let samples = layout.sample.map(|column| table.required_strings(header.cell(column))).transpose()?;
    assemble(table.required_strings(header.cell(layout.barcode))?, samples, positions, &columns)
}

fn from_text(mut table: Delimited, sample_column: Option<&str>) -> Result<Embedding> {
    let widest = table.rows.iter().map(Row::width).max().unwrap_or(0);
    let header =
        table.take_header(|row| row.width() + 1 >= widest && row.width() > 1)?.context("there is no header")?;
    let is_name = |cell: &String| number(cell).is_none_or(|value| value.fract() == 0.0);
    ensure!(
        header.cells.iter().all(is_name),
        "line {}: this holds values; add a header: sample, barcode, and a name per dimension",
        header.line
    );
    let layout = Layout::of(&header, sample_column)?;
    let text = |column: usize| table.rows.iter().map(|row| row.cell(column).to_owned()).collect::<Vec<_>>();
    let numbers =
        |column: usize| table.rows.iter().map(|row| number(row.cell(column)).unwrap_or(f64::NAN)).collect::<Vec<_>>();
    let mut columns = Vec::new();
    for &column in &layout.rest {
        let values = numbers(column);
        match values.iter().position(|value| value.is_nan()) {
            None => columns.push(values),
            Some(_) if 2 * values.iter().filter(|value| value.is_nan()).count() > values.len() => {}
            Some(row) => bail!(
                "line {}: {:?} under {:?} is not a number",
                table.rows[row].line,
                table.rows[row].cell(column),
                header.cell(column)
            ),
        }
    }
    assemble(
        text(layout.barcode),
        layout.sample.map(text),
        layout.position.map(|[x, y]| paired(&numbers(x), &numbers(y))),
        &columns,
    )
}

fn assemble(
    barcodes: Vec<String>,
    samples: Option<Vec<String>>,
    positions: Option<Vec<Option<Position>>>,
    columns: &[Vec<f64>],
) -> Result<Embedding> {
    ensure!(
        !barcodes.is_empty() && !columns.is_empty(),
        "it has no rows, or no columns of numbers besides x and y; name them dim1, dim2 and so on"
    );
    ensure!(columns.iter().all(|column| column.len() == barcodes.len()), "the embedding does not have a row per spot");
    let mut spots = Spots::default();
    for (row, barcode) in barcodes.iter().enumerate() {
        spots.push(
            samples.as_ref().map_or(UNNAMED_SAMPLE, |samples| &samples[row]),
            barcode,
            positions.as_ref().and_then(|positions| positions[row]),
        );
    }
    let values = Array2::from_shape_fn((barcodes.len(), columns.len()), |(row, column)| columns[column][row] as f32);
    per_spot::check_finite(&spots, &values)?;
    if samples.is_some() {
        spots.check_unique()?;
    }
    Ok(Embedding { spots, values, names_samples: samples.is_some() })
}

impl Embedding {
    /// The values in the order of `spots`. The barcodes may carry their sample as tools add it when
    /// they stack slices: `S_AAC`, `S#AAC`, `AAC-S`, `AAC_S`, or `AAC-0` for the first slice.
    pub fn aligned_to(self, spots: &Spots) -> Result<Array2<f32>> {
        const SPELLINGS: [fn(&str, &str, u32) -> String; 6] = [
            |barcode, _, _| barcode.to_owned(),
            |barcode, sample, _| format!("{sample}_{barcode}"),
            |barcode, sample, _| format!("{sample}#{barcode}"),
            |barcode, sample, _| format!("{barcode}-{sample}"),
            |barcode, sample, _| format!("{barcode}_{sample}"),
            |barcode, _, slice| format!("{barcode}-{slice}"),
        ];
        let own = &self.spots;
        let by_sample = self.names_samples && own.samples.iter().any(|sample| spots.samples.contains(sample));
        if own.barcodes == spots.barcodes
            && (!by_sample || (0..own.len()).all(|row| own.sample_of(row) == spots.sample_of(row)))
        {
            return Ok(self.values);
        }
        let rows: FxHashMap<(&str, &str), usize> = (0..own.len())
            .map(|row| ((if by_sample { own.sample_of(row) } else { "" }, own.barcodes[row].as_str()), row))
            .collect();
        let find = |spell: fn(&str, &str, u32) -> String, row: usize| {
            let name = spell(&spots.barcodes[row], spots.sample_of(row), spots.slice[row]);
            rows.get(&(if by_sample { spots.sample_of(row) } else { "" }, name.as_str())).copied()
        };
        let probes = || (0..spots.len()).step_by(spots.len().div_ceil(100));
        let spell = SPELLINGS
            .into_iter()
            .rev()
            .max_by_key(|&spell| probes().filter_map(|row| find(spell, row)).count())
            .unwrap_or(SPELLINGS[0]);
        let found: Vec<Option<usize>> = (0..spots.len()).map(|row| find(spell, row)).collect();
        let missing: Vec<usize> = (0..spots.len()).filter(|&row| found[row].is_none()).collect();
        let described = |spots: &Spots, row: usize| format!("{} {}", spots.sample_of(row), spots.barcodes[row]);
        ensure!(
            missing.is_empty(),
            "it lacks {} of the {} spots to score ({}); its own are {}; give embeddings of the same spots",
            missing.len(),
            spots.len(),
            examples(missing.iter().map(|&row| described(spots, row))),
            examples((0..own.len()).map(|row| described(own, row)))
        );
        let order: Vec<usize> = found.into_iter().flatten().collect();
        let distinct = order.iter().collect::<rustc_hash::FxHashSet<_>>().len();
        ensure!(
            distinct == order.len() && rows.len() == own.len(),
            "its barcodes repeat between slices; add a `sample` column with the slices' names"
        );
        if own.len() > order.len() {
            tracing::warn!(
                "an embedding has {} spots that the other inputs lack; they are not scored",
                own.len() - order.len()
            );
        }
        Ok(self.values.select(Axis(0), &order))
    }
}
