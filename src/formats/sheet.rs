//! The sample sheet: a row per slice.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::in_file;
use super::text::{Delimited, Row, column_key, is_missing};
use crate::core::examples;

const COLUMNS: [&str; 6] = ["sample", "matrix", "fragments", "peaks", "positions", "labels"];
/// Leaves room for a suffix within a file system's 255 bytes.
const LONGEST_NAME: usize = 200;

/// One slice's inputs, with absolute paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub line: u64,
    pub name: String,
    pub matrix: Option<PathBuf>,
    pub fragments: Option<PathBuf>,
    pub peaks: Option<PathBuf>,
    pub positions: Option<PathBuf>,
    pub labels: Option<PathBuf>,
}

impl Sample {
    /// Each file column's name and value, in the order of the clean sheet.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, Option<&Path>)> {
        let files = [&self.matrix, &self.fragments, &self.peaks, &self.positions, &self.labels];
        COLUMNS[1..].iter().copied().zip(files.map(Option::as_deref))
    }

    fn fault(&self, earlier: &[Self], has_common_peaks: bool) -> Option<String> {
        let name = &self.name;
        // Names become file names, and some file systems ignore case.
        if let Some(twin) = earlier.iter().find(|other| other.name.to_lowercase() == name.to_lowercase()) {
            return Some(format!(
                "sample {name:?} repeats the name on line {}; give each slice its own name",
                twin.line
            ));
        }
        if let Err(fault) = check_name(name) {
            return Some(fault.to_string());
        }
        let lacks = match (&self.matrix, &self.fragments, &self.peaks, &self.positions) {
            (None, None, ..) => "has neither a matrix nor fragments; give one or both",
            (None, Some(_), None, _) if !has_common_peaks => {
                "has fragments but no peaks; give a BED or narrowPeak file under `peaks`, or a matrix"
            }
            (None, Some(_), _, None) => {
                "has fragments but no spots; give a table of barcode, x and y under `positions`, or a matrix"
            }
            (Some(_), None, Some(_), _) => {
                "has peaks but no fragments to count in them; give fragments, or leave `peaks` empty"
            }
            _ => return None,
        };
        Some(format!("sample {name:?} {lacks}"))
    }
}

/// A sample's name must be usable as a file name.
pub fn check_name(name: &str) -> Result<()> {
    ensure!(!name.is_empty(), "the sample has no name; give it one");
    ensure!(
        name.len() <= LONGEST_NAME
            && !name.starts_with('.')
            && !name.contains(|letter: char| letter == '/' || letter.is_control()),
        "sample {name:?} cannot be a file's name; use at most {LONGEST_NAME} bytes, no slash and no leading dot"
    );
    Ok(())
}

/// Reads and checks the sheet, reporting every fault at once. Opens none of the files that it names.
/// With `has_common_peaks`, a slice needs no peaks of its own.
pub fn read(path: &Path, has_common_peaks: bool) -> Result<Vec<Sample>> {
    in_file(path, || {
        let mut table = Delimited::read(path)?;
        let first_row = examples(&table.rows[0].cells);
        let header =
            table.take_header(|row| row.width() > 1 && row.cells.iter().any(|cell| known_column(cell) == Some(0)))?;
        let header = header.with_context(|| {
            format!("there is no header with `sample` and `matrix` or `fragments`; the first row is {first_row}")
        })?;
        let columns = find_columns(&header)?;
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let (mut samples, mut faults) = (Vec::<Sample>::new(), Vec::new());
        for row in table.rows.iter().filter(|row| !row.cell(0).starts_with('#')) {
            let [name, files @ ..] = columns.map(|column| column.map_or("", |column| row.cell(column)));
            let [matrix, fragments, peaks, positions, labels] =
                files.map(|cell| (!is_missing(cell)).then(|| folder.join(cell).components().collect()));
            let sample = Sample { line: row.line, name: name.to_owned(), matrix, fragments, peaks, positions, labels };
            faults.extend(sample.fault(&samples, has_common_peaks).map(|fault| format!("line {}: {fault}", row.line)));
            if let Some(twin) = samples.iter().find(|other| other.files().take(4).eq(sample.files().take(4))) {
                tracing::warn!("lines {} and {} of the sheet name the same data", twin.line, row.line);
            }
            samples.push(sample);
        }
        ensure!(!samples.is_empty(), "there is no row under the header; add one per slice");
        ensure!(faults.is_empty(), faults.join("\n  "));
        Ok(samples)
    })
}

fn known_column(name: &str) -> Option<usize> {
    let key = column_key(name);
    COLUMNS.iter().position(|known| known.trim_end_matches('s') == key.trim_end_matches('s'))
}

fn find_columns(header: &Row) -> Result<[Option<usize>; COLUMNS.len()]> {
    let mut columns = [None; COLUMNS.len()];
    for (place, name) in header.cells.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        let key = column_key(name);
        if let Some(known) = known_column(name) {
            ensure!(
                columns[known].replace(place).is_none(),
                "line {}: column {name:?} occurs twice; keep one",
                header.line
            );
        } else if key == "subset" {
            bail!("line {}: column {name:?} is not supported; save each slice as an h5ad of its own", header.line);
        } else if let Some(meant) =
            COLUMNS.iter().find(|known| strsim::damerau_levenshtein(known, &key) <= known.len() / 4)
        {
            bail!("line {}: column {name:?} looks like a misspelling of `{meant}`; correct or rename it", header.line);
        } else {
            tracing::warn!("the sheet's column {name:?} is not used; the columns are {}", COLUMNS.join(", "));
        }
    }
    Ok(columns)
}

/// The sheet in its one clean form: every column, commas, absolute paths.
pub fn to_csv(samples: &[Sample]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for sample in samples {
        writer.write_field(&sample.name)?;
        writer.write_record(
            sample.files().map(|(_, file)| file.unwrap_or(Path::new("")).as_os_str().as_encoded_bytes()),
        )?;
    }
    Ok(writer.into_inner()?)
}
