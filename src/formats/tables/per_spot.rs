//! Tables with a row per spot. They all start with `sample`, `barcode`, `x` and `y`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use ndarray::Array2;

use super::folder::spots_table;
use super::{Columns, Kind, Table, storage};
use crate::core::{Domains, Graph, Labels, Spots};
use crate::formats::{guarded, in_file, text};

pub(super) const SPOT_COLUMNS: [&str; 4] = ["sample", "barcode", "x", "y"];

pub fn spot_columns(spots: &Spots) -> Columns {
    let coordinate = |axis: usize| spots.positions.iter().map(move |position| Some((*position)?[axis]));
    Columns::default()
        .strings("sample", (0..spots.len()).map(|row| Some(spots.sample_of(row))))
        .strings("barcode", spots.barcodes.iter().map(Some))
        .numbers::<Float64Type>("x", coordinate(0))
        .numbers::<Float64Type>("y", coordinate(1))
}

fn spots_of(table: &Table) -> Result<Spots> {
    let coordinate =
        |name| if table.has(name) { table.numbers::<Float64Type>(name) } else { Ok(vec![None; table.rows()]) };
    let (samples, barcodes) = (table.required_text("sample")?, table.required_text("barcode")?);
    let (names, mut spots) = (samples.iter().flatten().zip(barcodes.iter().flatten()), Spots::default());
    for ((sample, barcode), (x, y)) in names.zip(coordinate("x")?.into_iter().zip(coordinate("y")?)) {
        spots.push(sample, barcode, x.zip(y).map(|(x, y)| [x, y]).filter(|[x, y]| x.is_finite() && y.is_finite()));
    }
    Ok(spots)
}

fn checked(spots: Spots) -> Result<Spots> {
    ensure!(!spots.is_empty(), "the table has no rows");
    spots.check_unique().map(|()| spots)
}

/// The spots of any per-spot table, or of a slice's folder.
pub fn read_spots(path: &Path) -> Result<Spots> {
    let path = &spots_table(path);
    in_file(path, || checked(spots_of(&Table::read_checked(path, Some(&SPOT_COLUMNS), |_| Ok(()))?)?))
}

/// The column `domain` alone, if the table has one.
pub fn read_domain_names(path: &Path) -> Option<Vec<Option<String>>> {
    let has_domains = guarded(|| storage::read_schema(path)).ok()?.column_with_name("domain").is_some();
    has_domains.then(|| guarded(|| Table::read_checked(path, Some(&["domain"]), |_| Ok(()))?.strings("domain")).ok())?
}

/// Adds a matrix as a column of lists, a row each.
pub fn with_rows(columns: Columns, name: &'static str, matrix: &Array2<f32>) -> Columns {
    columns.lists::<Float32Type>(
        name,
        std::iter::repeat_n(matrix.ncols(), matrix.nrows()),
        matrix.as_slice().map_or_else(|| matrix.iter().copied().collect(), <[f32]>::to_vec),
    )
}

pub fn embedding_columns(spots: &Spots, embedding: &Array2<f32>) -> Columns {
    with_rows(spot_columns(spots), "embedding", embedding)
}

pub fn read_embedding(path: &Path, kinds: &[Kind]) -> Result<(Spots, Array2<f32>)> {
    in_file(path, || {
        let table = Table::read(path, kinds)?;
        let (spots, embedding) = (checked(spots_of(&table)?)?, matrix_of(&table, "embedding")?);
        check_finite(&spots.barcodes, &embedding).map(|()| (spots, embedding))
    })
}

/// The components, with each spot's total count.
pub fn component_columns(spots: &Spots, components: &Array2<f32>, depths: &[f64]) -> Columns {
    embedding_columns(spots, components).numbers::<Float64Type>("depth", depths.iter().copied().map(Some))
}

/// A user's own components may come without depths.
pub fn read_depths(path: &Path) -> Result<Option<Vec<f64>>> {
    in_file(path, || {
        let table = Table::read_checked(path, Some(&["barcode", "depth"]), |_| Ok(()))?;
        let depths = table.has("depth").then(|| table.numbers::<Float64Type>("depth")).transpose()?;
        let known = |depths: Vec<Option<f64>>| {
            depths.into_iter().map(|depth| depth.filter(|depth| depth.is_finite())).collect::<Option<_>>()
        };
        depths.map(|depths| known(depths).context("column `depth` has a missing value")).transpose()
    })
}

/// A column of equally long lists.
pub fn matrix_of(table: &Table, name: &str) -> Result<Array2<f32>> {
    let (offsets, values) = table.lists::<Float32Type>(name)?;
    let width = offsets.get(1).copied().unwrap_or(0);
    ensure!(
        width > 0 && offsets.windows(2).all(|pair| pair[1] - pair[0] == width),
        "the lists in `{name}` are empty or differ in length"
    );
    Ok(Array2::from_shape_vec((table.rows(), width), values)?)
}

pub fn check_finite(barcodes: &[String], embedding: &Array2<f32>) -> Result<()> {
    /// Squared distances must fit in 32 bits.
    const LARGEST: f32 = 1e15;
    let is_wild = |value: &f32| value.is_nan() | (value.abs() > LARGEST);
    for (barcode, row) in barcodes.iter().zip(embedding.rows()) {
        if let Some(value) = row.iter().find(|value| is_wild(value)) {
            bail!("the embedding of barcode {barcode:?} holds {value}; give finite values");
        }
    }
    check_no_outlier(barcodes, embedding)
}

/// One spot that lies absurdly far out leaves no digits for the others in a sum of squares.
fn check_no_outlier(barcodes: &[String], embedding: &Array2<f32>) -> Result<()> {
    /// In typical spots' distances from the middle.
    const FURTHEST: f32 = 1000.0;
    const PROBES: usize = 1000;
    let probes = embedding.slice(ndarray::s![..;embedding.nrows().div_ceil(PROBES).max(1), ..]);
    let median = |mut values: Vec<f32>| {
        values.sort_unstable_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(0.0)
    };
    let middle: Vec<f32> = probes.columns().into_iter().map(|column| median(column.to_vec())).collect();
    let distance = |row: ndarray::ArrayView1<'_, f32>| {
        row.iter().zip(&middle).fold(0.0, |most, (own, middle)| (own - middle).abs().max(most))
    };
    // Most spots may be copies of one, up to rounding.
    let rounding = 1e-3 * middle.iter().fold(0.0, |most, value| value.abs().max(most));
    let typical = median(probes.rows().into_iter().map(distance).collect());
    let is_far = |&(_, own): &(&String, f32)| typical > rounding && own > FURTHEST * typical;
    if let Some((barcode, own)) = barcodes.iter().zip(embedding.rows().into_iter().map(distance)).find(is_far) {
        bail!(
            "the coordinates of barcode {barcode:?} lie {:.0} times as far out as a typical spot's; correct them, or remove that spot",
            own / typical
        );
    }
    Ok(())
}

/// Reads a table that must have the rows of `spots`, in their order.
pub(super) fn read_aligned<T>(
    path: &Path,
    kind: Kind,
    spots: &Spots,
    convert: impl FnOnce(&Table) -> Result<T>,
) -> Result<T> {
    in_file(path, || {
        let table = Table::read(path, &[kind])?;
        check_same_rows(&spots_of(&table)?, spots)?;
        convert(&table)
    })
}

pub fn check_same_rows(own: &Spots, spots: &Spots) -> Result<()> {
    const REMEDY: &str = "give tables from the same run, with the same rows in the same order";
    ensure!(own.len() == spots.len(), "it has {} rows, but the input has {}; {REMEDY}", own.len(), spots.len());
    fn name(spots: &Spots, row: usize) -> (&str, &str) {
        (spots.sample_of(row), &spots.barcodes[row])
    }
    match (0..spots.len()).find(|&row| name(own, row) != name(spots, row)) {
        Some(row) => {
            bail!("its row {row} is {:?}, but the input's is {:?}; {REMEDY}", name(own, row), name(spots, row))
        }
        None => Ok(()),
    }
}

pub fn graph_columns(spots: &Spots, graph: &Graph) -> Columns {
    let degrees = (0..graph.rows()).map(|row| graph.row(row).len());
    spot_columns(spots).lists::<Int32Type>("neighbours", degrees, bytemuck::cast_slice(&graph.neighbours).to_vec())
}

pub fn read_graph(path: &Path, spots: &Spots) -> Result<Graph> {
    read_aligned(path, Kind::Graph, spots, |table| {
        let (offsets, neighbours) = table.lists::<Int32Type>("neighbours")?;
        if let Some(stray) = neighbours.iter().find(|&&row| row as usize >= spots.len()) {
            bail!("neighbour {stray} is not one of the {} rows; number the rows from 0", spots.len());
        }
        let graph = Graph { offsets, neighbours: bytemuck::cast_vec(neighbours) };
        if let Some((row, other)) = graph.edges().find(|&(row, other)| spots.slice[row] != spots.slice[other]) {
            bail!(
                "row {row} is linked to row {other} of another slice; number the rows through the whole table, and link within slices"
            );
        }
        Ok(graph)
    })
}

pub fn label_columns(spots: &Spots, labels: &Labels) -> Columns {
    spot_columns(spots).strings("label", (0..spots.len()).map(|row| labels.name_of(row)))
}

pub fn read_labels(path: &Path, spots: &Spots) -> Result<Labels> {
    read_aligned(path, Kind::Labels, spots, |table| label_column(table, "label"))
}

/// Without a table, no spot has a label.
pub fn read_any_labels(path: Option<&Path>, spots: &Spots) -> Result<Labels> {
    path.map_or(Ok(Labels::unknown(spots.len())), |path| read_labels(path, spots))
}

pub(super) fn label_column(table: &Table, name: &str) -> Result<Labels> {
    Ok(Labels::from_names(&table.text(name)?.iter().map(|cell| cell.and_then(text::label)).collect::<Vec<_>>()))
}

/// The spots of a table of domains, labels or annotations, and their groups.
pub fn read_groups(path: &Path) -> Result<(Spots, Labels)> {
    in_file(path, || {
        let table = Table::read(path, &[Kind::Domains, Kind::Labels, Kind::Annotations])?;
        let name = ["domain", "label", "predicted", "group"].into_iter().find(|name| table.has(name));
        Ok((checked(spots_of(&table)?)?, label_column(&table, name.unwrap_or("domain"))?))
    })
}

/// `predictions` has each spot's label and confidence.
pub fn annotation_columns(spots: &Spots, predictions: &[Option<(&str, f64)>]) -> Columns {
    spot_columns(spots)
        .strings("predicted", predictions.iter().map(|prediction| prediction.map(|(label, _)| label)))
        .numbers::<Float64Type>(
        "confidence",
        predictions.iter().map(|prediction| prediction.map(|(_, confidence)| confidence)),
    )
}

/// `domains` has each spot's domain and confidence.
pub fn domain_columns(spots: &Spots, domains: &[(Option<i32>, Option<f64>)]) -> Columns {
    (spot_columns(spots).numbers::<Int32Type>("domain", domains.iter().map(|own| own.0)))
        .numbers::<Float64Type>("confidence", domains.iter().map(|own| own.1))
}

/// A column for each of the nested partitions, named for its number of clusters.
pub fn level_columns(spots: &Spots, levels: impl IntoIterator<Item = Vec<u32>>) -> Columns {
    levels.into_iter().fold(spot_columns(spots), |columns, level| {
        let name = format!("k{}", level.iter().max().map_or(0, |last| last + 1));
        columns.numbers::<Int32Type>(&name, level.into_iter().map(|cluster| Some(cluster as i32)))
    })
}

/// The spots that apply-model found novel count as one more domain.
pub fn read_domains(path: &Path, spots: &Spots) -> Result<Domains> {
    read_aligned(path, Kind::Domains, spots, |table| {
        const GAP: &str = "column `domain` has a missing value";
        Ok(if table.holds_numbers("domain") {
            let domains = table.numbers::<Int64Type>("domain")?.into_iter();
            let domains = domains.map(|domain| domain.or(table.has("novel").then_some(-1)));
            Domains::from_values(&domains.collect::<Option<Vec<_>>>().context(GAP)?)
        } else {
            Domains::from_values(&table.required_strings("domain")?)
        })
    })
}
