//! Matrix Market counts, with their barcodes and features in the files beside them.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use tracing::info;

use super::Stored;
use crate::core::{Csr, Feature, Interval, examples};
use crate::formats::count::to_count;
use crate::formats::text::{self, Block, each_line, integer};
use crate::formats::{in_file, limits};

pub fn has_banner(lines: &[String]) -> bool {
    lines.first().is_some_and(|line| line.to_lowercase().starts_with("%%matrixmarket"))
}

/// The files of barcodes and of features that belong to a matrix: `GSM1_barcodes.tsv.gz` for `GSM1_matrix.mtx.gz`.
pub fn companions(path: &Path) -> [Option<PathBuf>; 2] {
    // A workflow engine links to the one file that it was given.
    let places = [path.to_owned(), path.canonicalize().unwrap_or_default()];
    [&["barcodes"][..], &["features", "genes", "peaks"]].map(|stems| {
        places.iter().find_map(|path| {
            let name = path.file_name()?.to_str()?.rsplit_once(".mtx")?.0;
            // What stands around the word `matrix`; or a name without it up to each of its marks, longest first.
            let cuts = name.rmatch_indices(['_', '.', '-']).map(|(place, _)| name[..=place].to_owned());
            let frames: Vec<(String, &str)> = match name.rsplit_once("matrix") {
                Some((prefix, suffix)) => vec![(prefix.to_owned(), suffix), (prefix.to_owned(), "")],
                None => [format!("{name}."), format!("{name}_")]
                    .into_iter()
                    .chain(cuts)
                    .chain([String::new()])
                    .map(|prefix| (prefix, ""))
                    .collect(),
            };
            let starts = frames
                .iter()
                .flat_map(|(prefix, suffix)| stems.iter().map(move |stem| format!("{prefix}{stem}{suffix}")));
            let names = starts.flat_map(|start| ["tsv", "bed", "txt", "csv"].map(|kind| format!("{start}.{kind}")));
            let names = names.flat_map(|name| ["", ".gz"].map(|packed| format!("{name}{packed}")));
            names.map(|name| path.with_file_name(name)).find(|path| path.is_file())
        })
    })
}

pub fn read(path: &Path) -> Result<Stored> {
    let [Some(barcodes), Some(features)] = companions(path) else {
        bail!("barcodes.tsv, and features.tsv, genes.tsv or peaks.bed, must lie beside it, with the same prefix");
    };
    info!("reading {} and {}", barcodes.display(), features.display());
    let barcodes: Vec<String> = rows(&barcodes)?.into_iter().map(|mut cells| cells.swap_remove(0)).collect();
    let features: Vec<(Feature, String)> = rows(&features)?.into_iter().map(feature).collect();
    let header = Header::parse(&text::first_lines(path)?)?;
    let (shape, declared) = ([barcodes.len(), features.len()], [header.sizes[0] as usize, header.sizes[1] as usize]);
    let is_by_barcode = declared != [shape[1], shape[0]];
    ensure!(
        !is_by_barcode || declared == shape,
        "it has {} rows and {} columns, but the files beside it have {} features and {} barcodes, one a line with no header",
        declared[0],
        declared[1],
        shape[1],
        shape[0]
    );
    let mut parts = header.entries(path)?;
    for entry in parts.iter_mut().flatten().filter(|_| !is_by_barcode) {
        entry.swap(0, 1);
    }
    Ok(Stored::new(barcodes, features, Csr::from_entries(shape, parts)))
}

/// Each line's cells, of which there is at least one.
fn rows(path: &Path) -> Result<Vec<Vec<String>>> {
    let text = in_file(path, || text::read(path))?;
    let separator = if path.to_string_lossy().contains(".csv") { ',' } else { '\t' };
    let cells = |line: &str| line.split(separator).map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
    Ok(text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(cells).collect())
}

fn feature(cells: Vec<String>) -> (Feature, String) {
    let cell = |column: usize| cells.get(column).cloned().unwrap_or_default();
    match (Interval::coordinate(&cell(1)), Interval::coordinate(&cell(2))) {
        (Some(start), Some(end)) if start < end => {
            (Feature::peak(Interval { contig: cell(0), start, end }), "Peaks".to_owned())
        }
        _ => (Feature::gene(cell(0), cell(1)), cell(2)),
    }
}

struct Header {
    /// Rows, columns and entries.
    sizes: [u64; 3],
    is_pattern: bool,
    is_symmetric: bool,
    /// For a dense matrix, the line after which its values start.
    array_after: Option<u64>,
}

impl Header {
    fn parse(lines: &[String]) -> Result<Self> {
        let banner = lines[0].to_lowercase();
        let (is_array, is_pattern, is_symmetric) = match banner.split_whitespace().collect::<Vec<_>>()[1..] {
            ["matrix", layout @ ("coordinate" | "array"), kind, form @ ("general" | "symmetric")]
                if kind != "complex" =>
            {
                (layout == "array", kind == "pattern", form == "symmetric")
            }
            _ => bail!("its banner is {}; save it as a general matrix of counts", examples([&lines[0]])),
        };
        let place = lines.iter().position(|line| !line.starts_with('%') && !line.trim().is_empty());
        let sizes = place
            .and_then(|place| lines[place].split_whitespace().map(Interval::coordinate).collect::<Option<Vec<_>>>());
        let sizes = match sizes.as_deref() {
            Some(&[rows, columns]) if is_array => [rows, columns, 0],
            Some(&[rows, columns, entries]) if !is_array => [rows, columns, entries],
            _ => bail!("it lacks the line of rows, columns and entries"),
        };
        limits::check_shape(sizes[1], sizes[0])?;
        ensure!(!is_symmetric || sizes[0] == sizes[1], "it is called symmetric, but is not square");
        Ok(Self {
            sizes,
            is_pattern,
            is_symmetric,
            array_after: place.filter(|_| is_array).map(|place| place as u64 + 1),
        })
    }

    /// Row, column and count, from 0.
    fn entries(&self, path: &Path) -> Result<Vec<Vec<[u32; 3]>>> {
        let mut parts = self.array_after.map_or_else(|| self.listed(path), |line| self.arrayed(path, line))?;
        if self.is_symmetric {
            let mirrored = parts
                .iter()
                .flatten()
                .filter(|[row, column, _]| row != column)
                .map(|&[row, column, count]| [column, row, count]);
            parts.push(mirrored.collect());
        }
        Ok(parts)
    }

    /// A value a line, down each column in turn; from the diagonal on if the matrix is symmetric.
    fn arrayed(&self, path: &Path, skipped: u64) -> Result<Vec<Vec<[u32; 3]>>> {
        let count = |(number, line): (u64, &[u8])| {
            let value = str::from_utf8(line).ok().and_then(|value| value.parse().ok());
            value.context("it is not one number").and_then(to_count).with_context(|| format!("line {number}"))
        };
        let parse = |block: &Block| block.lines().filter(|(_, line)| line[0] != b'%').map(count).collect();
        let [rows, columns] = [self.sizes[0] as u32, self.sizes[1] as u32];
        let mut places = (0..columns)
            .flat_map(|column| (if self.is_symmetric { column } else { 0 }..rows).map(move |row| [row, column]));
        let (mut entries, mut fits) = (Vec::new(), true);
        text::parse_in_order(path, skipped, parse, |counts: Vec<u32>| {
            for count in counts {
                let place = places.next();
                fits &= place.is_some();
                entries.extend(place.filter(|_| count > 0).map(|[row, column]| [row, column, count]));
            }
            ControlFlow::Continue(())
        })?;
        ensure!(
            fits && places.next().is_none(),
            "it does not have a value for each row and column, so it is truncated or damaged"
        );
        Ok(vec![entries])
    }

    fn listed(&self, path: &Path) -> Result<Vec<Vec<[u32; 3]>>> {
        // Lines come in any order, and the line of sizes reads like an entry. One such line is not counted.
        let sizes_seen = AtomicBool::new(false);
        let parts = each_line(path, Vec::new, |entries, line| {
            let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
            let [row, column, value] = [fields.next(), fields.next(), fields.next()].map(Option::unwrap_or_default);
            let (place, whole) = (integer(row).zip(integer(column)), integer(value));
            if line[0] == b'%'
                || (place.zip(whole) == Some(((self.sizes[0], self.sizes[1]), self.sizes[2]))
                    && !sizes_seen.swap(true, Ordering::Relaxed))
            {
                return Ok(());
            }
            let value = whole.map(|whole| whole as f64).or_else(|| str::from_utf8(value).ok()?.parse().ok());
            match (place, value.or(self.is_pattern.then_some(1.0))) {
                (Some((row @ 1.., column @ 1..)), Some(value)) if row <= self.sizes[0] && column <= self.sizes[1] => {
                    entries.push([row as u32 - 1, column as u32 - 1, to_count(value)?]);
                    Ok(())
                }
                _ => bail!(
                    "{} is not a row, a column and a count within the matrix",
                    examples([String::from_utf8_lossy(line)])
                ),
            }
        })?;
        let found: usize = parts.iter().map(Vec::len).sum();
        ensure!(
            found as u64 == self.sizes[2],
            "it declares {} entries but has {found}, so it is truncated or damaged",
            self.sizes[2]
        );
        Ok(parts)
    }
}
