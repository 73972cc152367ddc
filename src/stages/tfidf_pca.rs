//! `tfidf-pca`

mod quality;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::values::{self, Method};
use super::harness::{Stage, paths};
use crate::core::{CountRule, Feature, Modality, Slice, Spots};
use crate::formats::in_file;
use crate::formats::tables::quality::run_table;
use crate::formats::tables::study::check_features;
use crate::formats::tables::{Kind, Outputs, features, per_spot, records, slice};
use crate::methods::quality::depth_correlations;
use crate::methods::reduction::{Pca, PeakRules, Stacked, Transform, Weighting, weigh_genes, weigh_peaks};

/// Reduces all slices' counts to principal components.
///
/// Peaks are filtered and weighted by TF-IDF; genes are log-normalised, and the most variable kept.
/// Spots that have no count left, or too few features for spatiAlign, are dropped.
/// The rows written here are those of every later table.
#[derive(Parser)]
#[command(after_help = "Example:\n  tfidf-pca --output pca.parquet --dropped dropped.parquet E11.counts E13.counts")]
pub struct TfidfPca {
    /// The slices, from fragment-count
    #[arg(required = true, value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "pca.parquet")]
    output: PathBuf,
    /// Also list the dropped spots, each with its reason
    #[arg(long, value_name = "FILE")]
    dropped: Option<PathBuf>,
    /// Also write each kept feature's mean and loadings
    #[arg(long, value_name = "FILE")]
    loadings: Option<PathBuf>,
    /// Also write each slice's median quality, and each component's correlation with depth
    #[arg(long, value_name = "qc.parquet")]
    qc: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The model that the components are for
    #[arg(long, ignore_case = true, default_value = "instinct")]
    method: Method,
    /// Principal components to keep
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = values::count::<1, 1000>)]
    components: usize,
    /// Keep peaks that are open in this share of all spots
    #[arg(long, value_name = "SHARE", default_value_t = 0.03, value_parser = values::share)]
    min_share: f64,
    /// Lower that share if it would keep fewer peaks than this [paper: 0]
    #[arg(long, value_name = "N", default_value_t = 2000)]
    min_peaks: usize,
    /// For spatiAlign: drop spots with fewer features than this [default: 20, or a twentieth of a small panel; paper: 20]
    #[arg(long, value_name = "N")]
    min_features: Option<usize>,
    /// Count a peak as 1 wherever it is open
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = values::switch)]
    binarize: bool,
    /// The form of TF-IDF, with x a count, r its spot's total, c its peak's, and N spots
    #[arg(long, ignore_case = true, default_value = "signac")]
    weighting: Weighting,
    /// The total that each spot is scaled to before the logarithm
    #[arg(long, default_value_t = 1e4, value_parser = values::positive)]
    scale: f64,
    /// For genes: how many of the most variable to keep
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = values::count::<1, 10_000_000>)]
    variable_genes: usize,
    /// Leave out the components whose correlation with log depth is beyond this
    #[arg(long, value_name = "R", default_value_t = 1.0, value_parser = values::share)]
    max_depth_correlation: f64,
    /// Seeds the solver's start
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for TfidfPca {
    const NAME: &str = "tfidf-pca";
    const PAPER: &[(&str, &str)] = &[("min-peaks", "0"), ("min-features", "20")];
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.counts, &[])
    }

    fn outputs(&self) -> Vec<&Path> {
        paths([&self.output], &[&self.dropped, &self.loadings, &self.qc])
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (features, slices) = self.read_slices()?;
        let modality = Modality::of(&features);
        let mut all = Spots::default();
        slices.iter().for_each(|slice| all.extend_from(&slice.spots, 0..slice.spots.len()));
        let mut counts = Stacked::new(features.len(), slices.iter().map(|slice| &slice.counts));
        let detected: Vec<usize> = counts.rows.iter().map(|(columns, _)| columns.len()).collect();
        let fewest = self.fewest_features(counts.columns);
        counts.rows.iter_mut().filter(|(columns, _)| columns.len() < fewest).for_each(|row| *row = (&[], &[]));
        let transform = self.transform(&counts, modality);
        let rows: Vec<usize> = (0..all.len()).filter(|&row| transform.has_values(counts.rows[row])).collect();
        let (matrix, columns) = (transform.tiled(&counts, &rows), &transform.columns);
        let dropped = dropped_rows(&detected, fewest, &rows);
        let totals: Vec<f64> =
            slices.iter().flat_map(|slice| (0..slice.spots.len()).map(|row| slice.counts.row_total(row))).collect();
        let depths: Vec<f64> = rows.iter().map(|&row| totals[row]).collect();
        drop(slices);

        ensure!(
            detected.iter().any(|&own| own >= fewest),
            "no spot has {fewest} {modality} or more; lower --min-features"
        );
        ensure!(!columns.is_empty(), "none of the {} {modality} passes the filter; lower --min-share", features.len());
        self.report_dropped(&all, &dropped)?;
        let mut pca = Pca::fit(&matrix, self.settings.components, self.settings.seed)?;
        info!(
            "{} spots by {} of {} {modality}; {} components capture {:.2}% of the variance",
            rows.len(),
            columns.len(),
            features.len(),
            pca.scores.ncols(),
            100.0 * pca.captured
        );

        self.remove_depth(&mut pca, &depths)?;
        let spots = all.select(rows);
        if let Some(path) = &self.qc {
            outputs.table(
                path,
                Kind::Quality,
                run_table(&quality::figures(&self.counts, &spots, &pca.scores, &depths)?),
            )?;
        }
        outputs.table(&self.output, Kind::Pca, per_spot::embedding_columns(&spots, &pca.scores))?;
        if let Some(path) = &self.dropped {
            outputs.table(path, Kind::Dropped, records::dropped_columns(&all, &dropped))?;
        }
        if let Some(path) = &self.loadings {
            let kept = columns.iter().map(|&column| &features[column]);
            outputs.table(path, Kind::Loadings, features::loading_columns(kept, &pca.means, &pca.loadings))?;
        }
        Ok(())
    }
}

impl TfidfPca {
    fn read_slices(&self) -> Result<(Vec<Feature>, Vec<Slice>)> {
        let (mut features, mut slices) = (Vec::new(), Vec::<Slice>::new());
        for (path, slice) in
            self.counts.iter().zip(self.counts.par_iter().map(|path| slice::read(path)).collect::<Vec<_>>())
        {
            let mut slice = slice?;
            let (name, first_name) = (path.display(), self.counts[0].display());
            let own = std::mem::take(&mut slice.features);
            in_file(path, || check_features(if slices.is_empty() { &own } else { &features }, &own, &self.counts[0]))?;
            features = own;
            ensure!(
                slices.iter().all(|other| other.sample() != slice.sample()),
                "{name}: sample {:?} is given twice; give each slice its own name",
                slice.sample()
            );
            let holds_cut_sites = |slice: &Slice| slice.rule == Some(CountRule::Insertion);
            if slices.first().is_some_and(|first| holds_cut_sites(first) != holds_cut_sites(&slice)) {
                warn!(
                    "of {name} and {first_name}, only one holds cut sites; that difference will act as a batch effect"
                );
            }
            slices.push(slice);
        }
        Ok((features, slices))
    }

    /// METHOD: spatiAlign asks for 20 genes, which would drop most cells of a targeted panel.
    fn fewest_features(&self, features: usize) -> usize {
        match self.settings.method {
            Method::Instinct => 0,
            Method::Spatialign => self.settings.min_features.unwrap_or(20.min(features / 20)),
        }
    }

    fn transform(&self, counts: &Stacked<'_>, modality: Modality) -> Transform {
        let Settings { min_share, min_peaks, binarize, weighting, scale, variable_genes, .. } = self.settings;
        match modality {
            Modality::Peaks => {
                weigh_peaks(counts, &PeakRules { min_share, min_peaks, binarize, weighting, scale: scale as f32 })
            }
            Modality::Genes => weigh_genes(counts, variable_genes, scale as f32),
        }
    }

    fn remove_depth(&self, pca: &mut Pca, depths: &[f64]) -> Result<()> {
        const NOTABLE: f64 = 0.75;
        let correlations = depth_correlations(&pca.scores, depths, &(0..depths.len()).collect::<Vec<_>>());
        let mut kept = Vec::new();
        for (component, correlation) in correlations.into_iter().map(Option::unwrap_or_default).enumerate() {
            let is_kept = correlation.abs().min(1.0) <= self.settings.max_depth_correlation;
            if correlation.abs() > NOTABLE || !is_kept {
                let fate = if is_kept { "--max-depth-correlation can leave it out" } else { "it is left out" };
                info!("component {} follows depth (r = {correlation:.2}); {fate}", component + 1);
            }
            kept.extend(is_kept.then_some(component));
        }
        ensure!(!kept.is_empty(), "every component follows depth; raise --max-depth-correlation");
        pca.keep(&kept);
        Ok(())
    }

    fn report_dropped(&self, all: &Spots, dropped: &[(usize, &str)]) -> Result<()> {
        for (slice, rows) in all.rows_by_slice().iter().enumerate() {
            let lost = dropped.iter().filter(|&&(row, _)| all.slice[row] as usize == slice).count();
            if lost == rows.len() {
                bail!(
                    "{}: no spot has enough counts in the kept features; remove the slice, or lower --min-share or --min-features",
                    self.counts[slice].display()
                );
            } else if lost > 0 {
                warn!(
                    "{}: {lost} of {} spots dropped, having too few counts in the kept features",
                    all.samples[slice],
                    rows.len()
                );
            }
        }
        Ok(())
    }
}

/// `detected` is each spot's number of features.
fn dropped_rows(detected: &[usize], fewest: usize, kept: &[usize]) -> Vec<(usize, &'static str)> {
    let reason = |row: usize| match detected[row] {
        0 => "no counts in the common features",
        few if few < fewest => "fewer features than --min-features",
        _ => "no counts in the peaks that passed the filter",
    };
    (0..detected.len()).filter(|row| kept.binary_search(row).is_err()).map(|row| (row, reason(row))).collect()
}
