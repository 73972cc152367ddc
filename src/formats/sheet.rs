//! The sample sheet: a row per slice.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::in_file;
use super::subset::Subset;
use super::text::{Delimited, Row, column_key, is_missing};
use crate::core::examples;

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
        let lacks = match (&self.matrix, &self.fragments, &self.peaks, &self.subset) {
            (None, None, ..) => "has neither a matrix nor fragments; give one or both",
            (None, _, _, Some(_)) => "has a subset but no matrix; a subset picks rows of an h5ad",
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
        for row in table.rows.iter().filter(|row| !table.is_comment(row)) {
            let [name, files @ .., subset] = columns.map(|column| column.map_or("", |column| row.cell(column)));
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
        ensure!(!samples.is_empty(), "there is no row under the header; add one per slice");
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
        } else if let Some(meant) =
            COLUMNS.iter().find(|known| strsim::damerau_levenshtein(known, &key) <= known.len() / 4)
        {
            bail!("line {}: column {name:?} looks like a misspelling of `{meant}`; correct or rename it", header.line);
        } else if key != TILED {
            tracing::warn!("the sheet's column {name:?} is not used; the columns are {}", COLUMNS.join(", "));
        }
    }
    Ok(columns)
}

/// The sheet in its one clean form: every column, commas, absolute paths.
pub fn to_csv(samples: &[Sample]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.into_iter().chain([TILED]))?;
    for sample in samples {
        let cells = COLUMNS.into_iter().chain([TILED]).map(|column| sample.cell(column).unwrap_or_default());
        writer.write_record(cells.map(OsString::into_encoded_bytes))?;
    }
    Ok(writer.into_inner()?)
}
