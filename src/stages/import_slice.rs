//! `import-slice`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Stage, WrongCall, paths};
use crate::core::{BarcodeIndex, Csr, Position, Slice, Spots, examples};
use crate::formats::h5ad::H5ad;
use crate::formats::positions::{self, Positions};
use crate::formats::spot_table::SpotTable;
use crate::formats::tables::{Outputs, slice};
use crate::formats::{fingerprint, in_file, sheet};

/// Reads one slice's counts and positions into a slice folder.
///
/// Barcodes that have no position, or are off the tissue, are left out. With positions alone the
/// slice has no counts yet; fragment-count gives it some.
#[derive(Parser)]
#[command(after_help = "Example:\n  import-slice --sample E13 --matrix E13.h5ad --output E13.slice")]
pub struct ImportSlice {
    /// The slice's name
    #[arg(long, allow_hyphen_values = true)]
    sample: String,
    /// Raw counts of peaks or genes
    #[arg(long, value_name = "FILE.h5ad", required_unless_present = "positions")]
    matrix: Option<PathBuf>,
    /// A table of barcode, x and y [default: the matrix's obsm/spatial, if any]
    #[arg(long, value_name = "FILE.csv")]
    positions: Option<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "S.slice")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The h5ad's layer that holds the raw counts [default: X]
    #[arg(long)]
    layer: Option<String>,
}

impl Stage for ImportSlice {
    const NAME: &str = "import-slice";
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths([], &[&self.matrix, &self.positions])
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        sheet::check_name(&self.sample).map_err(|fault| WrongCall(fault.to_string()))?;
        let table =
            self.positions.as_deref().map(|path| positions::read(path).map(|table| (path, table))).transpose()?;
        let slice = match (&self.matrix, table) {
            (Some(path), table) => in_file(path, || self.read_matrix(path, table))?,
            (None, Some((_, table))) => self.without_counts(table),
            (None, None) => bail!(WrongCall("give --matrix or --positions".to_owned())),
        };
        // An h5ad may hold labels too. Hashing only what was read lets them change without retraining.
        let positions: Vec<_> =
            slice.spots.positions.iter().map(|position| position.map(|xy| xy.map(f64::to_bits))).collect();
        outputs.inputs =
            vec![fingerprint::of_value(&(&slice.counts, &slice.features, &slice.spots.barcodes, positions))];
        slice::write(outputs, &self.output, &slice)
    }
}

impl ImportSlice {
    fn without_counts(&self, table: Positions) -> Slice {
        info!(
            "{}: {} spots; {} barcodes left out as off the tissue or without a position",
            self.sample,
            table.barcodes.len(),
            table.off_tissue.len()
        );
        let counts = Csr { offsets: vec![0; table.barcodes.len() + 1], ..Csr::new(0) };
        let spots = Spots::of_sample(&self.sample, table.barcodes, table.positions.into_iter().map(Some).collect());
        Slice { spots, features: Vec::new(), counts, rule: None }
    }

    fn read_matrix(&self, path: &Path, table: Option<(&Path, Positions)>) -> Result<Slice> {
        let file = H5ad::open(path)?;
        let (barcodes, features) = (file.barcodes()?, file.features()?);
        ensure!(!barcodes.is_empty() && !features.is_empty(), "the matrix has no spots or no features");
        let on_tissue = file.on_tissue(barcodes.len())?;
        let positions = match table {
            Some((path, table)) => Some(join_positions(&barcodes, &table, path)?),
            None => file.positions(barcodes.len())?,
        };
        let is_placed = |row: usize| positions.as_ref().is_none_or(|positions| positions[row].is_some());
        let rows: Vec<usize> = (0..barcodes.len()).filter(|&row| on_tissue[row] && is_placed(row)).collect();
        ensure!(!rows.is_empty(), "none of its {} barcodes has a position on the tissue", barcodes.len());

        let mut counts = file.counts(self.settings.layer.as_deref(), [barcodes.len(), features.len()])?;
        if rows.len() < barcodes.len() {
            counts = counts.select_rows(&rows);
        }
        ensure!(!counts.values.is_empty(), "every count is zero");
        let all = Spots::of_sample(&self.sample, barcodes, positions.unwrap_or_else(|| vec![None; on_tissue.len()]));
        all.check_unique()?;
        let mut slice = Slice { spots: Spots::default(), features, counts, rule: None };
        slice.spots.extend_from(&all, rows);
        check_one_slice(path, &slice.spots)?;
        let placed = if slice.spots.positions[0].is_some() { "" } else { " without positions" };
        info!(
            "{}: {} spots{placed}, {} {}; {} barcodes left out as off the tissue or without a position",
            self.sample,
            slice.spots.len(),
            slice.features.len(),
            slice.modality(),
            all.len() - slice.spots.len()
        );
        Ok(slice)
    }
}

/// Stacked slices would be taken for one, with neighbours across them and nothing integrated.
fn check_one_slice(path: &Path, spots: &Spots) -> Result<()> {
    let samples: BTreeSet<String> =
        SpotTable::open(path, |_, _| false)?.spot_names(None)?.samples.into_iter().flatten().collect();
    if samples.len() > 1 {
        let places: BTreeSet<_> = spots.positions.iter().flatten().map(|position| position.map(f64::to_bits)).collect();
        let cause = format!("its `obs` names several samples or batches ({})", examples(&samples));
        ensure!(
            places.is_empty() || 4 * places.len() > 3 * spots.len(),
            "{cause}, which share positions; save each slice as an h5ad of its own"
        );
        warn!("{}: {cause}, but it is taken as one slice", path.display());
    }
    Ok(())
}

fn join_positions(barcodes: &[String], table: &Positions, path: &Path) -> Result<Vec<Option<Position>>> {
    let index = BarcodeIndex::new(&[table.barcodes.as_slice(), &table.off_tissue].concat());
    let places: Vec<Option<u32>> = barcodes.iter().map(|barcode| index.find(barcode.as_bytes())).collect();
    // A raw matrix has many more barcodes than the table, and a filtered one many fewer.
    let matched = places.iter().flatten().count();
    ensure!(
        2 * matched > barcodes.len().min(table.barcodes.len()),
        "only {matched} of its {} barcodes ({}) are among those of {} ({}); give the positions of this slice",
        barcodes.len(),
        examples(barcodes),
        path.display(),
        examples(&table.barcodes)
    );
    Ok(places.into_iter().map(|place| table.positions.get(place? as usize).copied()).collect())
}
