//! Typed columns. Reading converts from whatever type pandas, polars or R chose.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float64Type};
use arrow_array::{Array, ArrayRef, BooleanArray, ListArray, PrimitiveArray, RecordBatch, StringArray};
use arrow_buffer::OffsetBuffer;
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field};
use arrow_select::concat::concat_batches;
use serde_json::{Map, Value};

use super::provenance::{Kind, Provenance};
use super::storage;
use crate::core::examples;
use crate::formats::guarded;

/// A table, or one of its row groups, in memory.
pub struct Table(pub(super) RecordBatch);

impl Table {
    /// Reads a table that is of one of these kinds, or that a user wrote.
    pub fn read(path: &Path, kinds: &[Kind]) -> Result<Self> {
        Self::read_checked(path, None, |provenance| check_kind(provenance, kinds))
    }

    pub fn read_any(path: &Path) -> Result<Self> {
        Self::read_checked(path, None, |_| Ok(()))
    }

    pub(super) fn read_checked(
        path: &Path,
        only: Option<&[&str]>,
        check: impl FnOnce(Option<&Provenance>) -> Result<()>,
    ) -> Result<Self> {
        let mut groups = Vec::new();
        storage::visit_groups(path, only, check, Ok, |group| {
            groups.push(group);
            Ok(())
        })?;
        Ok(Self(concat_batches(&groups[0].schema(), &groups)?))
    }

    /// What the table says about itself, if one of our stages wrote it.
    pub fn provenance_of(path: &Path) -> Result<Option<Provenance>> {
        guarded(|| storage::provenance_in(storage::read_schema(path)?.as_ref()))
    }

    /// Some rows as JSON objects, without the columns of lists.
    pub fn records(&self, rows: &[usize]) -> Result<Value> {
        let mut records = vec![Map::new(); rows.len()];
        for (name, column) in self.names().zip(self.0.columns()).filter(|(_, column)| !column.data_type().is_nested()) {
            let cells: Vec<Value> = if column.data_type().is_numeric() || *column.data_type() == DataType::Boolean {
                let numbers = self.numbers::<Float64Type>(name)?;
                rows.iter().map(|&row| numbers[row].into()).collect()
            } else {
                let strings = self.strings(name)?;
                rows.iter().map(|&row| strings[row].clone().into()).collect()
            };
            records.iter_mut().zip(cells).for_each(|(record, cell)| drop(record.insert(name.to_owned(), cell)));
        }
        Ok(records.into())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.schema_ref().fields().iter().map(|field| field.name().as_str())
    }

    pub fn holds_numbers(&self, name: &str) -> bool {
        self.column(name).is_ok_and(|column| column.data_type().is_numeric())
    }

    pub(super) fn has_same_columns(&self, other: &Self, names: &[&str]) -> bool {
        names.iter().all(|name| self.0.column_by_name(name) == other.0.column_by_name(name))
    }

    pub fn rows(&self) -> usize {
        self.0.num_rows()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.column_by_name(name).is_some()
    }

    fn column(&self, name: &str) -> Result<&ArrayRef> {
        self.0
            .column_by_name(name)
            .with_context(|| format!("there is no column `{name}` among {}", examples(self.names())))
    }

    pub(super) fn text(&self, name: &str) -> Result<StringArray> {
        let column =
            convert(self.column(name)?, &DataType::Utf8).with_context(|| format!("column `{name}` is not text"))?;
        Ok(column.as_string().clone())
    }

    pub(super) fn required_text(&self, name: &str) -> Result<StringArray> {
        Some(self.text(name)?)
            .filter(|text| text.null_count() == 0)
            .with_context(|| format!("column `{name}` has a missing value"))
    }

    pub fn strings(&self, name: &str) -> Result<Vec<Option<String>>> {
        Ok(self.text(name)?.iter().map(|value| value.map(str::to_owned)).collect())
    }

    pub fn required_strings(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.required_text(name)?.iter().flatten().map(str::to_owned).collect())
    }

    pub fn numbers<T: ArrowPrimitiveType>(&self, name: &str) -> Result<Vec<Option<T::Native>>> {
        let column = convert(self.column(name)?, &T::DATA_TYPE).with_context(|| format!("column `{name}`"))?;
        Ok(column.as_primitive::<T>().iter().collect())
    }

    /// A column of lists, as offsets from 0 and the values end to end.
    pub fn lists<T: ArrowPrimitiveType>(&self, name: &str) -> Result<(Vec<usize>, Vec<T::Native>)> {
        let read = || {
            let column = self.column(name)?;
            let (DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _)) =
                column.data_type()
            else {
                bail!("it holds {}, not lists of numbers", column.data_type());
            };
            let lists = convert(column, &DataType::LargeList(item.clone()))?;
            let lists = lists.as_list::<i64>();
            let first = lists.offsets().first();
            let values = convert(
                &lists.values().slice(first as usize, (lists.offsets().last() - first) as usize),
                &T::DATA_TYPE,
            )?;
            ensure!(lists.null_count() + values.null_count() == 0, "it has a missing value");
            let offsets = lists.offsets().iter().map(|offset| (offset - first) as usize).collect();
            Ok((offsets, values.as_primitive::<T>().values().to_vec()))
        };
        read().with_context(|| format!("column `{name}`"))
    }
}

/// Fails where a value would not survive the conversion.
fn convert(column: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let strictly = CastOptions { safe: false, ..Default::default() };
    if column.data_type().is_floating() && to.is_integer() {
        let floats = cast_with_options(column, &DataType::Float64, &strictly)?;
        if let Some(value) = floats.as_primitive::<Float64Type>().iter().flatten().find(|value| value.fract() != 0.0) {
            bail!("it holds {value} where whole numbers are needed");
        }
    }
    Ok(cast_with_options(column, to, &strictly)?)
}

pub fn check_kind(provenance: Option<&Provenance>, kinds: &[Kind]) -> Result<()> {
    match provenance {
        Some(found) if !kinds.contains(&found.kind) => {
            let wanted: Vec<String> = kinds.iter().map(|kind| format!("`{kind}`")).collect();
            bail!(
                "this is a table of kind `{}` from {}; give one of kind {}",
                found.kind,
                found.stage,
                wanted.join(" or ")
            )
        }
        _ => Ok(()),
    }
}

/// A table being put together, column by column.
#[derive(Default)]
pub struct Columns(Vec<(String, ArrayRef)>);

impl Columns {
    pub fn strings<S: AsRef<str>>(self, name: &str, values: impl IntoIterator<Item = Option<S>>) -> Self {
        self.with(name, values.into_iter().collect::<StringArray>())
    }

    pub fn numbers<T: ArrowPrimitiveType>(
        self,
        name: &str,
        values: impl IntoIterator<Item = Option<T::Native>>,
    ) -> Self {
        self.with(name, values.into_iter().collect::<PrimitiveArray<T>>())
    }

    pub fn flags(self, name: &str, values: impl IntoIterator<Item = bool>) -> Self {
        self.with(name, values.into_iter().map(Some).collect::<BooleanArray>())
    }

    /// `values` holds the lists end to end.
    pub fn lists<T: ArrowPrimitiveType>(
        self,
        name: &str,
        lengths: impl IntoIterator<Item = usize>,
        values: Vec<T::Native>,
    ) -> Self {
        let item = Arc::new(Field::new("element", T::DATA_TYPE, false));
        let values = Arc::new(PrimitiveArray::<T>::new(values.into(), None));
        self.with(name, ListArray::new(item, OffsetBuffer::from_lengths(lengths), values, None))
    }

    fn with(mut self, name: &str, column: impl Array + 'static) -> Self {
        self.0.push((name.to_owned(), Arc::new(column)));
        self
    }

    pub(super) fn finish(self) -> Result<RecordBatch> {
        let fields = self.0.into_iter().map(|(name, column)| {
            let nullable = !matches!(column.data_type(), DataType::List(_));
            (name, column, nullable)
        });
        Ok(RecordBatch::try_from_iter_with_nullable(fields)?)
    }
}
