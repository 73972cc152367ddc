//! Record batches to and from disk, a row group per thread.

use std::fs::File;
use std::io::BufWriter;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema};
use arrow::ipc::reader::FileReader;
use arrow::ipc::writer::FileWriter;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::arrow::{ProjectionMask, arrow_writer::ArrowColumnChunk};
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;

use super::provenance::{METADATA_KEY, Provenance};
use super::seal;
use crate::formats::signature::Signature;

const DAMAGED: &str =
    "the table is truncated, damaged or compressed with Brotli; copy it again, or write it with Zstandard or Snappy";

pub fn read_schema(path: &Path) -> Result<Arc<Schema>> {
    Ok(match Signature::of(path)? {
        Signature::Arrow => FileReader::try_new(File::open(path)?, None).context(DAMAGED)?.schema(),
        _ => ArrowReaderMetadata::load(&File::open(path)?, Default::default()).context(DAMAGED)?.schema().clone(),
    })
}

pub fn provenance_in(schema: &Schema) -> Result<Option<Provenance>> {
    schema.metadata().get(METADATA_KEY).map(|json| Provenance::parse(json)).transpose()
}

/// Reads a table's columns (all, or those named), turning each row group into a `T` on some thread, and
/// gives these to `take` in order. There is at least one group, even of no rows.
pub fn visit_groups<T: Send>(
    path: &Path,
    only: Option<&[&str]>,
    check: impl FnOnce(Option<&Provenance>) -> Result<()>,
    convert: impl Fn(RecordBatch) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<Option<Provenance>> {
    let signature = Signature::of(path)?;
    ensure!(signature.is_table(), "this is {}; give a Parquet or Arrow table", signature.description());
    seal::check(path)?;
    let (schema, mut groups) = (read_schema(path)?, 0);
    let provenance = provenance_in(&schema)?;
    check(provenance.as_ref())?;
    if signature == Signature::Arrow {
        for batch in FileReader::try_new_buffered(File::open(path)?, None).context(DAMAGED)? {
            take(convert(batch.context(DAMAGED)?)?)?;
            groups += 1;
        }
    } else {
        let metadata = ArrowReaderMetadata::load(&File::open(path)?, Default::default()).context(DAMAGED)?;
        groups = metadata.metadata().num_row_groups();
        for numbers in in_turns(groups) {
            let converted = numbers
                .into_par_iter()
                .map(|group| convert(read_group(path, &metadata, group, only).context(DAMAGED)?));
            converted.collect::<Vec<_>>().into_iter().try_for_each(|group| take(group?))?;
        }
    }
    if groups == 0 {
        take(convert(RecordBatch::new_empty(schema))?)?;
    }
    Ok(provenance)
}

/// A few groups at a time, so that the whole table is never in memory.
fn in_turns(groups: usize) -> impl Iterator<Item = Range<usize>> {
    let turn = 8 * rayon::current_num_threads();
    (0..groups).step_by(turn).map(move |first| first..groups.min(first + turn))
}

fn read_group(path: &Path, metadata: &ArrowReaderMetadata, group: usize, only: Option<&[&str]>) -> Result<RecordBatch> {
    let fields = metadata.schema().fields().iter().enumerate();
    let wanted: Vec<usize> = fields
        .filter(|(_, field)| only.is_none_or(|names| names.contains(&field.name().as_str())))
        .map(|(place, _)| place)
        .collect();
    let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(path)?, metadata.clone())
        .with_row_groups(vec![group])
        .with_projection(ProjectionMask::roots(metadata.parquet_schema(), wanted.iter().copied()))
        .with_batch_size(usize::try_from(metadata.metadata().row_group(group).num_rows())?.max(1))
        .build()?;
    Ok(reader.next().transpose()?.unwrap_or(RecordBatch::new_empty(Arc::new(metadata.schema().project(&wanted)?))))
}

/// Writes the batches that `group` makes, numbered from 0, as one row group each.
pub fn write_groups(
    path: &Path,
    as_arrow: bool,
    provenance: &Provenance,
    groups: usize,
    group: impl Fn(usize) -> Result<RecordBatch> + Sync,
) -> Result<()> {
    let json = serde_json::to_string(provenance)?;
    let first = group(0)?;
    let group = |number: usize| if number == 0 { Ok(first.clone()) } else { group(number) };
    let schema = Arc::new(first.schema().as_ref().clone().with_metadata([(METADATA_KEY.to_owned(), json.clone())]));
    let file = File::create(path)?;
    if as_arrow {
        let mut writer = FileWriter::try_new(BufWriter::new(&file), &schema)?;
        (0..groups).try_for_each(|number| anyhow::Ok(writer.write(&group(number)?)?))?;
        writer.write_metadata("created_by", seal::blank());
        writer.finish()?;
    } else {
        let writer = ArrowWriter::try_new(&file, schema.clone(), Some(properties(&schema, json)))?;
        let (mut writer, encoders) = writer.into_serialized_writer()?;
        let encode = |number: usize| -> Result<Vec<ArrowColumnChunk>> {
            let batch = group(number)?;
            let columns =
                encoders.create_column_writers(number)?.into_iter().zip(schema.fields().iter().zip(batch.columns()));
            let encode_column = columns.map(|(mut encoder, (field, column))| {
                compute_leaves(field, column)?.iter().try_for_each(|leaf| encoder.write(leaf))?;
                Ok(encoder.close()?)
            });
            encode_column.collect()
        };
        for numbers in in_turns(groups) {
            for chunks in numbers.into_par_iter().map(encode).collect::<Result<Vec<_>>>()? {
                let mut row_group = writer.next_row_group()?;
                chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut row_group))?;
                row_group.close()?;
            }
        }
        writer.close()?;
    }
    seal::fill_in(path)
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
