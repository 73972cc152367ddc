//! `import-slice`

mod left_out;
mod sections;
mod tiles;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::counting;
use super::evidence::Trust;
use super::harness::{Resources, Sizes, Stage, WrongCall, paths, warn_of_idle};
use super::values::{count, switch};
use crate::core::{Csr, Modality, Slice, Spots};
use crate::formats::matrix::{self, Format, Matrix, Options, Rows};
use crate::formats::positions::{self, Positions, Wanted};
use crate::formats::subset::Subset;
use crate::formats::tables::dropped::Dropped;
use crate::formats::tables::slice::Notes;
use crate::formats::tables::{Outputs, slice};
use crate::formats::vendor::{self, Role};
use crate::formats::{fingerprint, in_file, sheet};
use left_out::{Absence, Placed, check_tissue_fits};

/// Reads one slice's counts and positions into a slice folder.
///
/// Barcodes that have no position, or are off the tissue, are left out. With fragments in place of a matrix,
/// it counts the informative genome tiles. With positions alone the slice has no counts yet.
#[derive(Parser)]
#[command(after_help = "Examples:\n  import-slice --sample E13 --matrix E13.h5ad --output E13.slice\n  \
    import-slice --sample E13 --fragments fragments.tsv.gz \\\n    --positions tissue_positions_list.csv --output E13.slice")]
pub struct ImportSlice {
    /// The slice's name
    #[arg(long, allow_hyphen_values = true)]
    sample: String,
    /// Raw counts of peaks or genes: h5ad, 10x HDF5, Matrix Market, Stereo-seq GEM, CSV or TSV, or a vendor's folder
    #[arg(long, value_name = "FILE | DIR", required_unless_present_any = ["positions", "fragments"])]
    matrix: Option<PathBuf>,
    /// In place of a matrix: fragments to count in genome tiles, or a vendor's folder that has them
    #[arg(long, value_name = "FILE | DIR", conflicts_with = "matrix")]
    fragments: Option<PathBuf>,
    /// A table of barcode, x and y [default: those that the matrix or the folder has]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// For files that hold several slices: this one's spots, by a column or by the barcodes' `suffix` or `prefix`
    #[arg(long, value_name = "COLUMN=VALUE")]
    subset: Option<Subset>,
    /// The matrix is RNA of the same spots: take its genes and --rna-layer, and --subset only if it has that column
    #[arg(long, requires = "matrix")]
    paired_rna: bool,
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
    /// The h5ad's layer that holds the raw counts, or `raw`; or the genome of an old 10x file [default: X]
    #[arg(long)]
    layer: Option<String>,
    /// The same for paired RNA [default: X]
    #[arg(long, value_name = "LAYER")]
    rna_layer: Option<String>,
    /// What to take from a matrix that has both [default: peaks]
    #[arg(long, ignore_case = true)]
    modality: Option<Modality>,
    /// What the rows of a CSV or TSV matrix are [default: told from the names]
    #[arg(long, ignore_case = true)]
    rows: Option<Rows>,
    /// The side of a bin: for GEM in chip units [default: 50], for Visium HD in microns [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    bin_size: Option<u32>,
    /// Whether the numbers in the peaks' names count from 1, as ArchR's and Signac's ranges do
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = switch)]
    one_based_names: bool,
    /// For fragments: the width of a tile
    #[arg(long, value_name = "BASES", default_value_t = 500, value_parser = count::<10, 10_000_000>)]
    tile_size: usize,
    /// For fragments: how many of the fullest tiles to keep, with any that tie
    #[arg(long, value_name = "N", default_value_t = 500_000, value_parser = count::<1, 50_000_000>)]
    most_tiles: usize,
    /// The fewest fragments that make a barcode a spot. With positions, tfidf-pca applies it [default without them: a twentieth of a typical spot's]
    #[arg(long, value_name = "N")]
    min_fragments: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    trust: Trust,
}

impl Stage for ImportSlice {
    const NAME: &str = "import-slice";
    const HASHES_INPUTS: bool = false;
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([], &[&self.matrix, &self.fragments, &self.positions])
    }

    fn sizes(&self) -> Sizes {
        let source = self.matrix.as_ref().or(self.fragments.as_ref());
        let file = source.and_then(|path| vendor::resolve(path, self.role().ok()?, self.settings.bin_size).ok());
        let sizes = Sizes::of(file.as_deref().as_slice());
        // How much of the file a subset takes cannot be told beforehand.
        if self.subset.is_some() { Sizes { entries: 0, ..sizes } } else { sizes }
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        if self.role().is_ok_and(|role| role == Role::Fragments) {
            sizes.text_bytes / counting::TEXT_PER_BYTE_HELD + 500 * self.settings.most_tiles
        } else {
            sizes.tables() + 9 * sizes.entries + 2 * sizes.text_bytes
        }
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        sheet::check_name(&self.sample).map_err(|fault| WrongCall(fault.to_string()))?;
        let (table, source) = (self.read_positions()?, self.source()?);
        if let Some((Role::Matrix, path)) = source.as_ref().filter(|_| !self.paired_rna) {
            let reason = format!("{}'s matrix has another format than it is for", self.sample);
            warn_of_idle::<Self>(outputs, &self.idle_settings(in_file(path, || Format::of(path))?), &reason)?;
        }
        let mut notes = Notes::default();
        let slice = match (source, table) {
            (Some((Role::Matrix, path)), table) => self.with_matrix(&path, table, &mut notes.dropped)?,
            (Some((_, path)), table) => {
                let spots = table.map(|table| self.placed_spots(table, &mut notes.dropped)).transpose()?;
                self.tiled(&path, spots, &mut notes)?
            }
            (None, table) => {
                let spots =
                    self.placed_spots(table.expect("one of the three inputs is required"), &mut notes.dropped)?;
                Slice { counts: Csr::blank(spots.len()), spots, features: Vec::new(), rule: None }
            }
        };
        // An h5ad may hold labels too. Hashing only what was read lets them change without retraining.
        let positions: Vec<_> =
            slice.spots.positions.iter().map(|position| position.map(|xy| xy.map(f64::to_bits))).collect();
        let names = (&slice.features, &slice.spots.barcodes, positions);
        outputs.inputs =
            <[_; 2]>::from(rayon::join(|| fingerprint::of_value(&slice.counts), || fingerprint::of_value(&names)))
                .into();
        slice::write(outputs, &self.output, &slice, notes)
    }
}

impl ImportSlice {
    /// What holds the counts. A folder that is given as a matrix may have only fragments.
    fn role(&self) -> Result<Role> {
        let Some(path) = &self.matrix else { return Ok(Role::Fragments) };
        let has = |role| vendor::find(path, role, self.settings.bin_size).map(|found| found.is_some());
        Ok(if path.is_dir() && !has(Role::Matrix)? && has(Role::Fragments)? { Role::Fragments } else { Role::Matrix })
    }

    fn idle_settings(&self, format: Option<Format>) -> Vec<&'static str> {
        let is_folder = self.matrix.as_ref().is_some_and(|path| path.is_dir());
        let uses = [
            ("layer", matches!(format, Some(Format::H5ad | Format::TenX))),
            ("rows", matches!(format, Some(Format::Dense) | None)),
            ("bin-size", is_folder || format == Some(Format::Gem)),
            ("tile-size", false),
            ("most-tiles", false),
        ];
        uses.into_iter().filter(|(_, is_used)| !is_used).map(|(name, _)| name).collect()
    }

    /// The file of counts or fragments.
    fn source(&self) -> Result<Option<(Role, PathBuf)>> {
        let (role, Some(path)) = (self.role()?, self.matrix.as_ref().or(self.fragments.as_ref())) else {
            return Ok(None);
        };
        let file = vendor::resolve(path, role, self.settings.bin_size)?;
        if role == Role::Fragments && self.matrix.is_some() {
            warn!(
                "{}: its folder has only fragments; list it under `fragments` to get their quality and better gene scores",
                self.sample
            );
        } else if path.is_dir() {
            info!("{}: reading {}", self.sample, file.display());
        }
        Ok(Some((role, file)))
    }

    fn read_positions(&self) -> Result<Option<(PathBuf, Positions)>> {
        let path = match (&self.positions, self.matrix.as_ref().or(self.fragments.as_ref())) {
            (Some(path), _) => Some(vendor::resolve(path, Role::Positions, self.settings.bin_size)?),
            (None, Some(folder)) if folder.is_dir() => vendor::find(folder, Role::Positions, self.settings.bin_size)?,
            _ => None,
        };
        let Some(path) = path else { return Ok(None) };
        if self.positions.as_ref() != Some(&path) {
            info!("{}: reading {}", self.sample, path.display());
        }
        let table = positions::read_slice(&path, Wanted { subset: self.subset.as_ref(), sample: Some(&self.sample) })?;
        Ok(Some((path, table)))
    }

    fn placed_spots(&self, (path, table): (PathBuf, Positions), dropped: &mut Vec<Dropped>) -> Result<Spots> {
        let Positions { barcodes, positions, off_tissue, marks, elsewhere } = table;
        info!(
            "{}: {} spots; {} barcodes left out as off the tissue or without a position",
            self.sample,
            barcodes.len(),
            off_tissue.len()
        );
        dropped.extend(Dropped::new(&self.sample, off_tissue, Absence::OffTissue.reason()));
        let spots = Spots::of_sample(&self.sample, barcodes, positions.into_iter().map(Some).collect());
        in_file(&path, || {
            if let Some(subset) = self.subset.as_ref().filter(|_| elsewhere.is_none()) {
                sections::check_applies(subset, &spots.barcodes, &path)?;
            }
            self.check_one_section(&spots, &marks)
        })?;
        Ok(spots)
    }

    fn with_matrix(
        &self,
        path: &Path,
        table: Option<(PathBuf, Positions)>,
        dropped: &mut Vec<Dropped>,
    ) -> Result<Slice> {
        let Settings { modality, rows, bin_size, one_based_names, .. } = self.settings;
        let options = Options {
            layer: if self.paired_rna { &self.settings.rna_layer } else { &self.settings.layer }.as_deref(),
            subset: self.subset.as_ref(),
            rows,
            placed: table.as_ref().map_or(&[], |(_, table)| &table.barcodes),
            modality: if self.paired_rna { Some(Modality::Genes) } else { modality },
            bin_size,
            one_based_names,
        };
        let matrix = matrix::read(path, options)?;
        in_file(path, || {
            let Matrix { barcodes, features, counts, positions, on_tissue, mut marks, .. } =
                self.own_rows(path, matrix, table.as_ref().map(|(_, table)| table))?;
            let mut all = Spots::of_sample(&self.sample, barcodes, vec![None; on_tissue.len()]);
            all.check_unique().map_err(|error| sections::with_remedy(error, &marks))?;
            ensure!(all.barcodes.iter().all(|barcode| !barcode.is_empty()), "a spot has no barcode");
            let placed = match table {
                Some((path, table)) => {
                    let placed = Placed::by_table(&all, table, &path, &mut marks)?;
                    check_tissue_fits(&placed, &counts, &path, self.settings.trust)?;
                    placed
                }
                None => Placed::by_matrix(positions, all.len()),
            };
            let (positions, rows) = placed.finish(&all, &on_tissue, dropped);
            ensure!(!rows.is_empty(), "none of its {} barcodes has a position on the tissue", all.len());
            let placed = if positions.is_some() { "" } else { " without positions" };
            all.positions = positions.unwrap_or(all.positions);
            let slice = Slice {
                spots: all.select(rows.iter().copied()),
                features,
                counts: counts.into_rows(&rows),
                rule: None,
            };
            ensure!(!slice.counts.values.is_empty(), "every count is zero");
            self.check_one_section(&slice.spots, &marks.iter().map(|mark| mark.select(&rows)).collect::<Vec<_>>())?;
            info!(
                "{}: {} spots{placed}, {} {}; {} barcodes left out as off the tissue or without a position",
                self.sample,
                slice.spots.len(),
                slice.features.len(),
                slice.modality(),
                all.len() - slice.spots.len()
            );
            Ok(slice)
        })
    }
}
