//! Reads an array chunk by chunk, for the filters that the HDF5 library that we use lacks.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, bail, ensure};
use hdf5_pure::{Chunk, DType, Dataset, Datatype, DatatypeByteOrder, FilterDisposition};
use rustc_hash::FxHashMap;

use super::filters;
use super::source::DAMAGED;

/// HDF5's own limit.
const LARGEST_CHUNK: usize = u32::MAX as usize;

pub struct Chunks<'a> {
    file: &'a File,
    /// By their first row.
    chunks: Vec<Chunk>,
    /// Rows and columns, of the array and of one chunk. A vector has one column.
    shape: [usize; 2],
    chunk_shape: [usize; 2],
    /// The bytes of one element.
    width: usize,
}

impl<'a> Chunks<'a> {
    pub fn if_needed(dataset: &Dataset, shape: &[usize], file: &'a File) -> Result<Option<Self>> {
        // A shuffle on strings has no parameters. The library cannot list it, but reads through it.
        if dataset.filter_pipeline().map_or(true, |pipeline| pipeline.iter().all(filters::is_built_in)) {
            return Ok(None);
        }
        let (kind, chunk_shape) = (dataset.datatype()?, dataset.chunk_shape()?.context(DAMAGED)?);
        ensure!((1..=2).contains(&shape.len()), "its layout needs gzip, LZF or no compression");
        let chunk_shape = [0, 1].map(|axis| chunk_shape.get(axis).map_or(1, |&side| side as usize));
        let width = kind.type_size() as usize;
        let size = chunk_shape[0].saturating_mul(chunk_shape[1]).saturating_mul(width);
        ensure!((1..=LARGEST_CHUNK).contains(&size), DAMAGED);
        let mut chunks = dataset.chunks()?;
        chunks.sort_by(|a, b| a.offset.cmp(&b.offset));
        Ok(Some(Self { file, chunks, shape: [shape[0], shape.get(1).copied().unwrap_or(1)], chunk_shape, width }))
    }

    fn read(&self, address: u64, length: u64) -> Result<Vec<u8>> {
        ensure!(length <= self.file.metadata()?.len(), DAMAGED);
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, address).context(DAMAGED)?;
        Ok(bytes)
    }

    /// Some rows' bytes. Chunks that were never written read as zeros.
    fn bytes(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        let ([_, columns], [height, breadth], width) = (self.shape, self.chunk_shape, self.width);
        let mut out = vec![0; rows.len() * columns * width];
        let corner = |chunk: &Chunk| {
            [0, 1].map(|axis| chunk.offset.get(axis).filter(|_| axis == 0 || columns > 1).map_or(0, |&at| at as usize))
        };
        let first = self.chunks.partition_point(|chunk| corner(chunk)[0].saturating_add(height) <= rows.start);
        for chunk in self.chunks[first..].iter().take_while(|chunk| corner(chunk)[0] < rows.end) {
            let (mut bytes, view) = (self.read(chunk.address, chunk.storage_size)?, chunk.filters());
            for (filter, disposition) in view.dispositions().collect::<Vec<_>>().into_iter().rev() {
                if disposition == FilterDisposition::Applied {
                    bytes = filters::undo(filter, bytes, height * breadth * width, width)?;
                }
            }
            let [top, left] = corner(chunk);
            ensure!(bytes.len() == height * breadth * width && left < columns, DAMAGED);
            let length = breadth.min(columns - left) * width;
            for row in top.max(rows.start)..rows.end.min(top + height) {
                out[((row - rows.start) * columns + left) * width..][..length]
                    .copy_from_slice(&bytes[(row - top) * breadth * width..][..length]);
            }
        }
        Ok(out)
    }

    pub fn numbers(&self, rows: Range<usize>, kind: &DType, is_big_endian: bool) -> Result<Vec<f64>> {
        let mut bytes = self.bytes(rows)?;
        if is_big_endian {
            bytes.chunks_exact_mut(self.width).for_each(<[u8]>::reverse);
        }
        decode(&bytes, kind)
    }

    /// A string of variable length is its length, the address of a heap, and its number there.
    pub fn strings(&self, are_variable: bool) -> Result<Vec<String>> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
        let (bytes, mut heaps) = (self.bytes(0..self.shape[0])?, FxHashMap::default());
        let string = |element: &[u8]| {
            if !are_variable {
                return Ok(text(element));
            }
            let [length, address, number] = [0..4, 4..12, 12..16].map(|field| integer(element, field));
            let (length, address) = (length? as usize, address?);
            if length == 0 {
                return Ok(String::new());
            }
            if let Entry::Vacant(slot) = heaps.entry(address) {
                slot.insert(self.heap(address)?);
            }
            Ok(text(heaps[&address].get(&number?).and_then(|object| object.get(..length)).context(DAMAGED)?))
        };
        bytes.chunks_exact(self.width).map(string).collect()
    }

    /// A global heap's objects. The heap and each object start with 16 bytes that end in their size.
    fn heap(&self, address: u64) -> Result<FxHashMap<u64, Vec<u8>>> {
        let header = self.read(address, 16)?;
        ensure!(header.starts_with(b"GCOL"), DAMAGED);
        let (heap, mut objects) = (self.read(address, integer(&header, 8..16)?)?, FxHashMap::default());
        let mut rest = heap.get(16..).unwrap_or_default();
        while rest.len() >= 16 && integer(rest, 0..2)? != 0 {
            let object = rest[16..].get(..integer(rest, 8..16)? as usize).context(DAMAGED)?;
            objects.insert(integer(rest, 0..2)?, object.to_vec());
            rest = rest.get(16 + object.len().next_multiple_of(8)..).unwrap_or_default();
        }
        Ok(objects)
    }
}

/// Numbers whose least byte comes first.
pub fn decode(bytes: &[u8], kind: &DType) -> Result<Vec<f64>> {
    macro_rules! each {
        ($number:ty) => {
            bytes.as_chunks().0.iter().map(|bytes| <$number>::from_le_bytes(*bytes) as f64).collect()
        };
    }
    Ok(match kind {
        DType::F32 => each!(f32),
        DType::F64 => each!(f64),
        DType::I8 | DType::Enum(_) => each!(i8),
        DType::I16 => each!(i16),
        DType::I32 => each!(i32),
        DType::I64 => each!(i64),
        DType::U8 => each!(u8),
        DType::U16 => each!(u16),
        DType::U32 => each!(u32),
        DType::U64 => each!(u64),
        _ if is_half(kind) => {
            bytes.as_chunks().0.iter().map(|bytes| half::f16::from_le_bytes(*bytes).to_f64()).collect()
        }
        other => bail!("it holds {other}, not numbers"),
    })
}

/// NumPy's `float16`.
pub fn is_half(kind: &DType) -> bool {
    matches!(kind, DType::Other(own) if matches!(**own, Datatype::FloatingPoint(_)) && own.type_size() == 2)
}

fn integer(bytes: &[u8], field: Range<usize>) -> Result<u64> {
    Ok(bytes.get(field).context(DAMAGED)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

pub fn is_big_endian(kind: &Datatype) -> bool {
    match kind {
        Datatype::FixedPoint(number) => number.byte_order() == DatatypeByteOrder::BigEndian,
        Datatype::FloatingPoint(number) => number.byte_order() == DatatypeByteOrder::BigEndian,
        _ => false,
    }
}
