//! Reads record batches from disk, a row group per thread.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use arrow_ipc::reader::FileReader;
use arrow_schema::Schema;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;

use super::provenance::{METADATA_KEY, Provenance};
use crate::core::in_turns;
use crate::formats::signature::Signature;
use crate::formats::{limits, seal};

const DAMAGED: &str =
    "the table is truncated, damaged or compressed with Brotli; copy it again, or write it with Zstandard or Snappy";

/// The Arrow schema beside Parquet's own only refines it, and R's nanoparquet writes one that is not valid.
fn read_metadata(path: &Path) -> Result<ArrowReaderMetadata> {
    let file = File::open(path)?;
    let load = |skips| ArrowReaderMetadata::load(&file, ArrowReaderOptions::new().with_skip_arrow_metadata(skips));
    load(false).or_else(|_| load(true)).context(DAMAGED)
}

/// Refuses a user's table that is past the limits, by its size or by what it declares.
pub fn check_size(path: &Path) -> Result<()> {
    limits::check_table_size(path.metadata()?.len())?;
    if Signature::of(path)? == Signature::Parquet {
        let metadata = read_metadata(path)?;
        let groups = metadata.metadata().row_groups().iter();
        limits::check_table_size(groups.map(|group| group.total_byte_size() as u64).fold(0, u64::saturating_add))?;
        limits::check_shape(metadata.metadata().file_metadata().num_rows() as u64, 0)?;
    }
    Ok(())
}

pub fn read_schema(path: &Path) -> Result<Arc<Schema>> {
    Ok(match Signature::of(path)? {
        Signature::Arrow => FileReader::try_new(File::open(path)?, None).context(DAMAGED)?.schema(),
        _ => read_metadata(path)?.schema().clone(),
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
        let metadata = read_metadata(path)?;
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

/// A table's rows, and the values in its longest column, from its metadata alone.
pub fn read_shape(path: &Path) -> Result<[usize; 2]> {
    let metadata = read_metadata(path)?;
    let groups = metadata.metadata().row_groups().iter();
    let values = groups.clone().filter_map(|group| group.columns().iter().map(|column| column.num_values()).max());
    Ok([groups.map(|group| group.num_rows()).sum::<i64>().try_into()?, values.sum::<i64>().try_into()?])
}
