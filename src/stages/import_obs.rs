//! `import-obs`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use rayon::prelude::*;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage};
use super::values::{NoSettings, SliceFile, Subsets};
use crate::core::{Variable, distinct, examples};
use crate::formats::in_file;
use crate::formats::matrix::Format;
use crate::formats::spot_table::{Match, Source, SpotFinder, SpotNames, SpotTable};
use crate::formats::tables::{Kind, Outputs, obs, per_spot};
use crate::formats::vendor::{self, Role};

/// Lines up the columns of the input h5ad files' obs with the spots of a run, for the h5ad and the report.
///
/// Matrices in other formats have no such columns, and are passed over.
#[derive(Parser)]
#[command(after_help = "Example:\n  import-obs --spots pca.parquet --output obs.parquet E11=E11.h5ad E13=E13.h5ad")]
pub struct ImportObs {
    /// Each slice's matrix
    #[arg(value_name = "SAMPLE=FILE", value_parser = SliceFile::parse)]
    matrices: Vec<SliceFile>,
    /// The spots of the run
    #[arg(long, value_name = "pca.parquet")]
    spots: PathBuf,
    #[command(flatten)]
    subsets: Subsets,
    /// The table to write
    #[arg(long, value_name = "obs.parquet")]
    output: PathBuf,
}

/// One slice's columns, with the run's row of each value.
#[derive(Default)]
struct Part {
    rows: Vec<usize>,
    columns: Vec<(String, Variable)>,
    unreadable: Vec<String>,
}

impl Stage for ImportObs {
    const NAME: &str = "import-obs";
    /// The columns are a small part of a large file.
    const HASHES_INPUTS: bool = false;
    const RESOURCES: Resources = Resources::Low;
    type Settings = NoSettings;

    fn inputs(&self) -> Vec<&Path> {
        [self.spots.as_path()].into_iter().chain(self.matrices.iter().map(|own| own.path.as_path())).collect()
    }

    fn sizes(&self) -> Sizes {
        Sizes::of(&[&self.spots])
    }

    /// For about thirty columns.
    fn memory(&self, sizes: &Sizes) -> usize {
        1500 * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let spots = per_spot::read_spots(&self.spots)?;
        let finder = SpotFinder::new(&spots);
        let parts = self.matrices.par_iter().map(|matrix| in_file(&matrix.path, || self.read(matrix, &finder)));
        let parts: Vec<Part> = parts.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let unreadable = distinct(parts.iter().flat_map(|part| &part.unreadable));
        if !unreadable.is_empty() {
            warn!("some columns of `obs` hold neither numbers nor text, and are left out: {}", examples(unreadable));
        }
        let joined = |name: &String| {
            let of_part = |part| Part::column(part, name);
            (name.clone(), Variable::joined(&parts.iter().filter_map(of_part).collect::<Vec<_>>(), spots.len()))
        };
        let names = distinct(parts.iter().flat_map(|part| &part.columns).map(|(name, _)| name));
        info!("the matrices' own columns: {}", examples(&names));
        outputs.table(&self.output, Kind::Obs, obs::columns(&spots, names.into_par_iter().map(joined).collect()))
    }
}

impl Part {
    fn column(&self, name: &str) -> Option<(&[usize], Variable)> {
        Some((&self.rows, self.columns.iter().find(|(own, _)| own == name)?.1.clone()))
    }
}

impl ImportObs {
    fn read(&self, matrix: &SliceFile, finder: &SpotFinder<'_>) -> Result<Part> {
        let inner =
            matrix.path.is_dir().then(|| vendor::find(&matrix.path, Role::Matrix, None).ok()).flatten().flatten();
        let path = inner.as_deref().unwrap_or(&matrix.path);
        let sample = matrix.sample.as_deref().context("say which slice it is, as in SAMPLE=FILE")?;
        let is_h5ad = !path.is_dir() && matches!(Format::of(path), Ok(Some(Format::H5ad)));
        // The user's own embedding may lack a slice.
        let Some(slice) = finder.slice_named(sample).filter(|_| is_h5ad) else { return Ok(Part::default()) };
        let table = SpotTable::open(path, |_, _| true)?;
        let Source::H5ad { file, barcodes } = &table.source else { return Ok(Part::default()) };
        // A subset by the barcodes' suffix or prefix needs no picking: the barcodes themselves tell.
        let subset = self.subsets.of(Some(sample))?.filter(|subset| table.column(&subset.column).is_some());
        let candidates = subset.map_or_else(|| Ok((0..barcodes.len()).collect()), |subset| subset.rows(&table))?;
        let names =
            SpotNames { samples: None, barcodes: candidates.iter().map(|&row| barcodes[row].clone()).collect() };
        let found = finder.find(&names, Some(slice)).into_iter().zip(candidates);
        let (rows, own_rows): (Vec<usize>, Vec<usize>) =
            found.filter_map(|(found, own)| if let Match::Spot(row) = found { Some((row, own)) } else { None }).unzip();
        let mut part = Part { rows, ..Part::default() };
        for name in file.ordered_spot_columns()? {
            match file.spot_variable(&name, barcodes.len()) {
                Ok(values) => part.columns.push((name, values.select(own_rows.iter().copied().map(Some)))),
                Err(_) => part.unreadable.push(name),
            }
        }
        Ok(part)
    }
}
