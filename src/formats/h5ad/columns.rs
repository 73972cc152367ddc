//! Columns of an AnnData data frame, in their plain, categorical and nullable encodings.

use anyhow::{Context, Result, bail, ensure};

use crate::formats::hdf5::{Array, Hdf5};

pub const OLD_CATEGORIES: &str = "__categories";

fn index_name(file: &Hdf5, frame: &str) -> Result<String> {
    Ok(file.attributes(frame)?.get("_index").and_then(|name| name.as_str()).unwrap_or("_index").to_owned())
}

/// A name that is missing is empty.
pub fn index(file: &Hdf5, frame: &str) -> Result<Vec<String>> {
    Ok(strings(file, frame, &index_name(file, frame)?)?.into_iter().map(Option::unwrap_or_default).collect())
}

pub fn names(file: &Hdf5, frame: &str) -> Result<Vec<String>> {
    let index = index_name(file, frame)?;
    Ok(file.members(frame)?.into_iter().filter(|name| *name != index && name != OLD_CATEGORIES).collect())
}

/// Any column as text.
pub fn strings(file: &Hdf5, frame: &str, name: &str) -> Result<Vec<Option<String>>> {
    let path = format!("{frame}/{name}");
    let part = |part: &str| file.array(&format!("{path}/{part}"));
    // anndata 0.7 keeps a categorical's names apart from its codes.
    let old_categories = format!("{frame}/{OLD_CATEGORIES}/{name}");
    if file.has_array(&old_categories) {
        decode(&file.array(&path)?, &plain(&file.array(&old_categories)?)?)
    } else if file.has_array(&path) {
        plain(&file.array(&path)?)
    } else if file.has_array(&format!("{path}/codes")) && path.matches('/').count() < 8 {
        decode(&part("codes")?, &strings(file, &path, "categories")?)
    } else {
        let (values, missing) = (plain(&part("values")?)?, part("mask")?.numbers()?);
        ensure!(values.len() == missing.len(), "its values and its mask differ in length");
        Ok(values.into_iter().zip(missing).map(|(value, missing)| value.filter(|_| missing == 0.0)).collect())
    }
}

fn plain(array: &Array<'_>) -> Result<Vec<Option<String>>> {
    if array.holds_text() {
        return Ok(array.strings()?.into_iter().map(Some).collect());
    }
    let text = |value: f64| match array.holds_booleans() {
        true => Some(if value == 0.0 { "False" } else { "True" }.to_owned()),
        false => (!value.is_nan()).then(|| value.to_string()),
    };
    Ok(array.numbers()?.into_iter().map(text).collect())
}

fn decode(codes: &Array<'_>, categories: &[Option<String>]) -> Result<Vec<Option<String>>> {
    let name = |code: f64| {
        if code < 0.0 { Ok(None) } else { categories.get(code as usize).cloned().context("a code has no category") }
    };
    codes.numbers()?.into_iter().map(name).collect()
}

/// The columns of an array or a data frame of numbers.
pub fn numbers(file: &Hdf5, path: &str) -> Result<Vec<Vec<f64>>> {
    if file.has_array(path) {
        let array = file.array(path)?;
        let &[_, width] = array.shape.as_slice() else { bail!("it is not a matrix") };
        let values = array.numbers()?;
        return Ok((0..values.len().min(width))
            .map(|column| values[column..].iter().copied().step_by(width).collect())
            .collect());
    }
    let attributes = file.attributes(path)?;
    let order = attributes.get("column-order").and_then(|order| order.as_strings());
    let order = order.context("it is neither an array nor a data frame")?;
    order.iter().map(|column| file.array(&format!("{path}/{column}"))?.numbers()).collect()
}
