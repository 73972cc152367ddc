//! Writes record batches to disk, a row group per thread.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;

use super::Columns;
use super::provenance::{METADATA_KEY, Provenance};
use crate::core::in_turns;
use crate::formats::seal;

/// A row group of a table that comes whole, or in large parts, takes about this much memory.
const GROUP_BYTES: usize = 1 << 22;

pub struct TableWriter {
    path: PathBuf,
    as_arrow: bool,
    provenance: String,
    /// Opened by the first rows, which give the schema.
    sink: Option<Sink>,
}

enum Sink {
    Arrow(Box<FileWriter<BufWriter<File>>>),
    Parquet(Box<SerializedFileWriter<File>>, ArrowRowGroupWriterFactory),
}

impl TableWriter {
    pub(super) fn new(path: &Path, as_arrow: bool, provenance: &Provenance) -> Result<Self> {
        Ok(Self { path: path.to_owned(), as_arrow, provenance: serde_json::to_string(provenance)?, sink: None })
    }

    pub fn add(&mut self, columns: Columns) -> Result<()> {
        let table = columns.finish()?;
        let sizes = table.columns().iter().map(|column| column.to_data().get_slice_memory_size());
        let (rows, bytes) = (table.num_rows(), sizes.sum::<Result<usize, _>>()?);
        let group_rows = rows.div_ceil(bytes / GROUP_BYTES + 1).max(1);
        self.add_groups(rows.div_ceil(group_rows).max(1), |group| {
            Ok(table.slice(group * group_rows, group_rows.min(rows - group * group_rows)))
        })
    }

    /// Adds the batches that `group` makes, numbered from 0, as one row group each.
    pub(super) fn add_groups(
        &mut self,
        groups: usize,
        group: impl Fn(usize) -> Result<RecordBatch> + Sync,
    ) -> Result<()> {
        let first = group(0)?;
        let group = |number: usize| if number == 0 { Ok(first.clone()) } else { group(number) };
        let sink = self.sink.take().map_or_else(|| self.open(&first.schema()), Ok)?;
        match self.sink.insert(sink) {
            Sink::Arrow(writer) => (0..groups).try_for_each(|number| Ok(writer.write(&group(number)?)?)),
            Sink::Parquet(writer, encoders) => in_turns(groups).try_for_each(|numbers| {
                let encoded = numbers.into_par_iter().map(|number| encode(encoders, number, &group(number)?));
                for chunks in encoded.collect::<Result<Vec<_>>>()? {
                    let mut row_group = writer.next_row_group()?;
                    chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut row_group))?;
                    row_group.close()?;
                }
                Ok(())
            }),
        }
    }

    fn open(&self, schema: &Schema) -> Result<Sink> {
        let schema = Arc::new(schema.clone().with_metadata([(METADATA_KEY.to_owned(), self.provenance.clone())]));
        let file = File::create(&self.path)?;
        if self.as_arrow {
            return Ok(Sink::Arrow(Box::new(FileWriter::try_new(BufWriter::new(file), &schema)?)));
        }
        let properties = properties(&schema, self.provenance.clone());
        let (writer, encoders) = ArrowWriter::try_new(file, schema, Some(properties))?.into_serialized_writer()?;
        Ok(Sink::Parquet(Box::new(writer), encoders))
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.sink.context("the table has no columns")? {
            Sink::Arrow(mut writer) => {
                writer.write_metadata("created_by", seal::blank());
                writer.finish()?;
            }
            Sink::Parquet(writer, _) => drop(writer.close()?),
        }
        seal::fill_in(&self.path)
    }
}

pub(super) fn write_table(path: &Path, provenance: &Provenance, columns: Columns) -> Result<()> {
    let mut writer = TableWriter::new(path, false, provenance)?;
    writer.add(columns).and_then(|()| writer.finish())
}

fn encode(encoders: &ArrowRowGroupWriterFactory, number: usize, batch: &RecordBatch) -> Result<Vec<ArrowColumnChunk>> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let chunks =
        encoders.create_column_writers(number)?.into_iter().zip(columns).map(|(mut encoder, (field, column))| {
            compute_leaves(field, column)?.iter().try_for_each(|leaf| encoder.write(leaf))?;
            Ok(encoder.close()?)
        });
    chunks.collect()
}

fn properties(schema: &Schema, json: String) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_created_by(seal::blank())
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_key_value_metadata(Some(vec![KeyValue::new(METADATA_KEY.to_owned(), json)]));
    for unique in ["id", "name", "start", "end", "barcode"] {
        properties = properties.set_column_dictionary_enabled(unique.into(), false);
    }
    for field in schema.fields() {
        let DataType::List(item) = field.data_type() else { continue };
        let leaf = ColumnPath::new(vec![field.name().clone(), "list".to_owned(), item.name().clone()]);
        properties = properties.set_column_dictionary_enabled(leaf.clone(), false);
        if item.data_type().is_integer() {
            properties = properties.set_column_encoding(leaf, Encoding::DELTA_BINARY_PACKED);
        }
    }
    properties.build()
}
