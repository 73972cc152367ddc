//! Columns of an AnnData data frame, in their plain, categorical and nullable encodings.

use anyhow::{Context, Result, bail, ensure};
use hdf5_pure::{DType, Dataset, Group};

use super::members;

const OLD_CATEGORIES: &str = "__categories";

fn index_name(frame: &Group) -> Result<String> {
    Ok(frame.attrs()?.get("_index").and_then(|name| name.as_str()).unwrap_or("_index").to_owned())
}

pub fn index(frame: &Group) -> Result<Vec<String>> {
    strings(frame, &index_name(frame)?)?.into_iter().collect::<Option<_>>().context("a name is missing")
}

pub fn names(frame: &Group) -> Result<Vec<String>> {
    let index = index_name(frame)?;
    Ok(members(frame)?.into_iter().filter(|name| *name != index && name != OLD_CATEGORIES).collect())
}

/// Any column as text.
pub fn strings(frame: &Group, name: &str) -> Result<Vec<Option<String>>> {
    if let Ok(dataset) = frame.dataset(name) {
        // anndata 0.7 keeps a categorical's names apart from its codes.
        return match frame.group(OLD_CATEGORIES).and_then(|group| group.dataset(name)) {
            Ok(categories) => decode(&dataset, &plain(&categories)?),
            Err(_) => plain(&dataset),
        };
    }
    let group = frame.group(name)?;
    if let Ok(codes) = group.dataset("codes") {
        return decode(&codes, &strings(&group, "categories")?);
    }
    let (values, missing) = (plain(&group.dataset("values")?)?, group.dataset("mask")?.read_raw()?);
    ensure!(values.len() == missing.len(), "its values and its mask differ in length");
    Ok(values.into_iter().zip(missing).map(|(value, missing)| value.filter(|_| missing == 0)).collect())
}

fn plain(dataset: &Dataset) -> Result<Vec<Option<String>>> {
    Ok(match dataset.dtype()? {
        DType::String | DType::VariableLengthString => dataset.read_string()?.into_iter().map(Some).collect(),
        // h5py's booleans.
        DType::Enum(_) => dataset
            .read_raw()?
            .into_iter()
            .map(|flag| Some(if flag == 0 { "False" } else { "True" }.to_owned()))
            .collect(),
        _ => dataset.read_f64()?.into_iter().map(|value| (!value.is_nan()).then(|| value.to_string())).collect(),
    })
}

fn decode(codes: &Dataset, categories: &[Option<String>]) -> Result<Vec<Option<String>>> {
    let name = |code: i64| match usize::try_from(code) {
        Ok(code) => categories.get(code).cloned().context("a code has no category"),
        Err(_) => Ok(None),
    };
    codes.read_i64()?.into_iter().map(name).collect()
}

/// The columns of an array or a data frame of numbers.
pub fn numbers(parent: &Group, name: &str) -> Result<Vec<Vec<f64>>> {
    if let Ok(array) = parent.dataset(name) {
        let &[_, width] = array.shape()?.as_slice() else { bail!("it is not a matrix") };
        let values = array.read_f64()?;
        return Ok((0..values.len().min(width as usize))
            .map(|column| values[column..].iter().copied().step_by(width as usize).collect())
            .collect());
    }
    let frame = parent.group(name)?;
    let attributes = frame.attrs()?;
    let order = attributes
        .get("column-order")
        .and_then(|order| order.as_strings())
        .context("it is neither an array nor a data frame")?;
    order.iter().map(|column| Ok(frame.dataset(column)?.read_f64()?)).collect()
}
