//! The sample sheet: a row per slice.

mod design;
mod header;

pub use design::{design_to_csv, read_design};

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::in_file;
use super::subset::Subset;
use super::text::{Delimited, Row, is_missing};
use crate::core::{Design, examples};
use header::{Header, known_column};

const COLUMNS: [&str; 8] = ["sample", "matrix", "fragments", "peaks", "positions", "labels", "rna", "subset"];
/// The clean sheet's last column: the fragments that `import-slice` is to count in tiles.
const TILED: &str = "tiled";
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
    pub rna: Option<PathBuf>,
    pub subset: Option<Subset>,
    /// The fragments again, if they must give the slice its features or its spots.
    pub tiled: Option<PathBuf>,
}

impl Sample {
    /// Each file column's name and value, in the order of the clean sheet.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, Option<&Path>)> {
        let files = [&self.matrix, &self.fragments, &self.peaks, &self.positions, &self.labels, &self.rna];
        COLUMNS[1..].iter().copied().zip(files.map(Option::as_deref))
    }

    /// A cell of the clean sheet, unless it is empty.
    pub fn cell(&self, column: &str) -> Option<OsString> {
        match column {
            "sample" => Some(self.name.clone().into()),
            "subset" => self.subset.as_ref().map(|subset| subset.to_string().into()),
            TILED => self.tiled.clone().map(Into::into),
            _ => self.files().find(|(name, _)| *name == column)?.1.map(Into::into),
        }
    }

    fn fault(&self, earlier: &[Self]) -> Option<String> {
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
        let lacks = match (&self.matrix, &self.fragments, &self.peaks) {
            (None, None, ..) => "has neither a matrix nor fragments; give one or both",
            (Some(_), None, Some(_)) => {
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
        let (header, rows) = open(path)?;
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let (mut samples, mut faults) = (Vec::<Sample>::new(), Vec::new());
        for row in &rows {
            let [name, files @ .., subset] = COLUMNS.map(|column| header.cell(row, column));
            let [matrix, fragments, peaks, positions, labels, rna] =
                files.map(|cell| (!is_missing(cell)).then(|| folder.join(cell).components().collect()));
            let subset = (!is_missing(subset)).then(|| subset.parse::<Subset>()).transpose();
            faults.extend(subset.as_ref().err().map(|fault| format!("line {}: {fault}", row.line)));
            let (name, subset) = (name.to_owned(), subset.unwrap_or_default());
            let mut sample =
                Sample { line: row.line, name, matrix, fragments, peaks, positions, labels, rna, subset, tiled: None };
            if sample.matrix.is_none() && (sample.positions.is_none() || (sample.peaks.is_none() && !has_common_peaks))
            {
                sample.tiled.clone_from(&sample.fragments);
            }
            faults.extend(sample.fault(&samples).map(|fault| format!("line {}: {fault}", row.line)));
            if let Some(twin) = samples
                .iter()
                .find(|other| other.files().take(4).eq(sample.files().take(4)) && other.subset == sample.subset)
            {
                tracing::warn!("lines {} and {} of the sheet name the same data", twin.line, row.line);
            }
            samples.push(sample);
        }
        let lacks_peaks =
            |sample: &&Sample| sample.matrix.is_none() && sample.peaks.is_none() && sample.fragments.is_some();
        if let (Some(tiled), true) = (
            samples.iter().find(lacks_peaks),
            !has_common_peaks && samples.iter().any(|sample| sample.peaks.is_some() || sample.matrix.is_some()),
        ) {
            faults.push(format!(
                "line {}: sample {:?} has fragments but no peaks, while other slices have peaks; give peaks for all slices, or for none to count genome tiles",
                tiled.line, tiled.name
            ));
        }
        if let Some(lacking) = samples
            .iter()
            .find(|sample| sample.rna.is_none())
            .filter(|_| samples.iter().any(|sample| sample.rna.is_some()))
        {
            faults.push(format!(
                "line {}: sample {:?} has no `rna`, but others have; give it for all slices or for none",
                lacking.line, lacking.name
            ));
        }
        ensure!(faults.is_empty(), faults.join("\n  "));
        Ok(samples)
    })
}

/// The header, and a row for each slice.
fn open(path: &Path) -> Result<(Header, Vec<Row>)> {
    let mut table = Delimited::read(path)?;
    let first_row = examples(&table.rows[0].cells);
    let header = table
        .take_header(|row| row.width() > 1 && row.cells.iter().any(|cell| known_column(cell) == Some("sample")))?;
    let header = header.with_context(|| {
        format!("there is no header with `sample` and `matrix` or `fragments`; the first row is {first_row}")
    })?;
    let header = Header::new(&header)?;
    let rows: Vec<Row> = table.rows.iter().filter(|row| !table.is_comment(row)).cloned().collect();
    ensure!(!rows.is_empty(), "there is no row under the header; add one per slice");
    Ok((header, rows))
}

/// The sheet in its one clean form: every column, commas, absolute paths.
pub fn to_csv(samples: &[Sample], design: &Design) -> Result<Vec<u8>> {
    let (mut writer, columns) = (csv::Writer::from_writer(Vec::new()), || COLUMNS.into_iter().chain([TILED]));
    let of_sample = |sample: &Sample| columns().map(|column| sample.cell(column).unwrap_or_default()).collect();
    let rows = [columns().map(OsString::from).collect::<Vec<_>>()].into_iter().chain(samples.iter().map(of_sample));
    for (files, described) in rows.zip(design::rows(design)) {
        let described = described.into_iter().skip(1).filter(|_| design.is_given()).map(String::into_bytes);
        writer.write_record(files.into_iter().map(OsString::into_encoded_bytes).chain(described))?;
    }
    Ok(writer.into_inner()?)
}
