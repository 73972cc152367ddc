//! `tfidf-pca`

mod comparison;
mod dropped;
mod quality;
mod screen;
mod slices;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgAction, Args, Parser};
use ndarray::Array2;
use serde::Serialize;
use tracing::info;

use super::evidence::Trust;
use super::harness::{Resources, Sizes, Stage, paths, warn_of_idle};
use super::values::{self, Method};
use crate::core::model::{Projection, Weighting};
use crate::core::{Feature, Modality};
use crate::formats::extent::Extent;
use crate::formats::in_file;
use crate::formats::tables::model::Part;
use crate::formats::tables::quality::run_table;
use crate::formats::tables::study::check_features;
use crate::formats::tables::{self, Kind, Outputs, features, per_spot};
use crate::methods::quality::depth_correlations;
use crate::methods::reduction::{
    Pca, Reduced, ReductionRules, Transform, dropped_rows, sample_stride, spatialigns_fewest_features, usable,
};
use crate::numerics::dense::array;
use crate::numerics::tiled::TiledMatrix;
use screen::Screen;
use slices::{Slices, warn_of_cut_sites};

/// Reduces all slices' counts to principal components.
///
/// Peaks are filtered and weighted by TF-IDF; genes are log-normalised, and the most variable kept and, for weave, standardised.
/// Only the shared features are used. Dead spots are dropped, as are those beyond a bound on their quality.
/// The slices are first compared by their features' totals, to find one that is a copy or does not belong.
/// The rows written here are those of every later table.
#[derive(Parser)]
#[command(after_help = "Example:\n  tfidf-pca --output pca.parquet --dropped dropped.parquet E11.counts E13.counts")]
pub struct TfidfPca {
    /// The slices, from fragment-count
    #[arg(required = true, value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// Take the features, weights and loadings of this model, and fit nothing
    #[arg(long, value_name = "model.safetensors", conflicts_with_all = ["loadings", "projection"])]
    model: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "pca.parquet")]
    output: PathBuf,
    /// Also list the spots that this stage and the earlier ones dropped, each with its reason
    #[arg(long, value_name = "FILE")]
    dropped: Option<PathBuf>,
    /// Also write each kept feature's mean and loadings
    #[arg(long, value_name = "FILE")]
    loadings: Option<PathBuf>,
    /// Also write the way from counts to components, for export-model
    #[arg(long, value_name = "FILE.safetensors")]
    projection: Option<PathBuf>,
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
    /// The model that the components are for [paper: instinct]
    #[arg(long, ignore_case = true, default_value = Method::DEFAULT)]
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
    /// For genome tiles: raise that share if it would keep more than this
    #[arg(long, value_name = "N", default_value_t = 25_000, value_parser = values::count::<1, { usize::MAX }>)]
    pca_tiles: usize,
    /// For spatiAlign: drop spots with fewer features than this [default: 20, or a twentieth of a small panel; paper: 20]
    #[arg(long, value_name = "N")]
    min_features: Option<usize>,
    /// Count a peak as 1 wherever it is open
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = values::switch)]
    binarize: bool,
    /// The form of TF-IDF, with x a count, r its spot's total, c its peak's, and N spots
    #[arg(long, ignore_case = true, default_value = "signac")]
    weighting: Weighting,
    /// The total that each spot is scaled to before the logarithm [default: 10000; the median total for standardised genes]
    #[arg(long, value_parser = values::positive)]
    scale: Option<f64>,
    /// For genes: bring all to about the same variance [default: true for weave, otherwise false]
    #[arg(long, value_name = "BOOL", value_parser = values::switch)]
    standardise: Option<bool>,
    /// For genes: how many of the most variable to keep
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = values::count::<1, 10_000_000>)]
    variable_genes: usize,
    /// Leave out the components whose correlation with log depth is beyond this
    #[arg(long, value_name = "R", default_value_t = 1.0, value_parser = values::share)]
    max_depth_correlation: f64,
    /// Fit on an even sample of up to about this many spots, or fewer if they are deep, and then project all; 0 fits on all [paper: 0]
    #[arg(long, value_name = "SPOTS", default_value_t = 150_000, value_parser = values::exact_limit)]
    fit_spots: usize,
    /// Seeds the solver's start
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also use the features that a slice seems to list as zeros without having measured them [paper: true]
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = values::switch)]
    keep_padded: bool,
    #[command(flatten)]
    #[serde(flatten)]
    screen: Screen,
    #[command(flatten)]
    #[serde(flatten)]
    trust: Trust,
}

impl Stage for TfidfPca {
    const NAME: &str = "tfidf-pca";
    const PAPER: &[(&str, &str)] = &[
        Method::PAPER,
        ("min-peaks", "0"),
        ("min-features", "20"),
        ("fit-spots", "0"),
        ("min-counts", "0"),
        ("keep-padded", "true"),
    ];
    const OUTPUTS: &[&str] = &["output", "dropped", "loadings", "projection", "qc"];
    const RESOURCES: Resources = Resources::High;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.counts, &[&self.model])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let (components, fitted) = (
            self.settings.components,
            if self.model.is_some() {
                0
            } else {
                sizes.entries / sample_stride(sizes.spots, sizes.entries, self.settings.fit_spots)
            },
        );
        sizes.tables()
            + (12 * fitted).max(10 * components * sizes.spots)
            + 20 * components * sizes.features.min(sizes.spots)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let mut screen = self.settings.screen;
        let of_import = outputs.provenance(Kind::Pca).earlier.remove("import-slice").unwrap_or_default();
        screen.min_fragments = screen.min_fragments.or(of_import["min-fragments"].as_u64());
        let stride = |spots| self.model.is_none().then(|| self.stride(spots));
        let (slices, sample) = Slices::open(&self.counts, &self.settings, screen, stride)?;
        let (features, modality) = (&slices.features, Modality::of(&slices.features));
        let (fewest, stride) = (self.fewest_features(features.len()), self.stride(slices.spots.len()));
        let idle: &[&str] = match modality {
            Modality::Genes => &["min-share", "min-peaks", "pca-tiles", "binarize", "weighting"],
            Modality::Peaks => &["variable-genes", "standardise"],
        };
        warn_of_idle::<Self>(outputs, idle, &format!("the slices have {modality}"))?;
        let mut found = Reduced::default();
        let projection = if let Some(path) = &self.model {
            self.read_model(path, features)?
        } else {
            let are_cut_sites = slices.are_cut_sites[0];
            if let Some(other) = slices.are_cut_sites.iter().position(|&own| own != are_cut_sites) {
                warn_of_cut_sites(&self.counts[other], &self.counts[0]);
            }
            let counts = usable(features.len(), &sample, fewest);
            ensure!(
                counts.rows.iter().any(|(columns, _)| !columns.is_empty()),
                "no spot is left; ease the bounds on spots, such as min-counts or, for spatiAlign, min-features"
            );
            let transform = self.rules().transform(&counts, features);
            ensure!(
                !transform.columns.is_empty(),
                "none of the {} {modality} passes the filter; lower --min-share",
                features.len()
            );
            let matrix = transform.tiled(&counts, &found.add(&sample, &counts, &transform));
            drop(sample);
            let (projection, scores) =
                self.fit(outputs, matrix, (features.to_vec(), are_cut_sites), transform, &found.depths)?;
            found.components = scores.into_raw_vec_and_offset().0;
            projection
        };
        if self.model.is_some() || stride > 1 {
            found = self.project(&slices, &projection, fewest)?;
        }

        let Reduced { detected, rows, depths, components } = found;
        let dropped = dropped::list(&slices, &dropped_rows(&detected, fewest, &rows))?;
        let (spots, components) = (slices.spots.select(rows), array(components, projection.loadings.ncols()));
        if let Some(path) = &self.qc {
            outputs.table(
                path,
                Kind::Quality,
                run_table(&quality::figures(&self.counts, &spots, &components, &depths)?),
            )?;
        }
        outputs.table(&self.output, Kind::Pca, per_spot::component_columns(&spots, &components, &depths))?;
        self.dropped
            .as_deref()
            .map_or(Ok(()), |path| outputs.table(path, Kind::Dropped, tables::dropped::columns(&dropped)))
    }
}

impl TfidfPca {
    fn read_model(&self, path: &Path, features: &[Feature]) -> Result<Projection> {
        let model = Projection::read(path)?;
        in_file(&self.counts[0], || check_features(&model.features, features, path)).map(|()| model)
    }

    fn fit(
        &self,
        outputs: &mut Outputs,
        matrix: TiledMatrix,
        (features, are_cut_sites): (Vec<Feature>, bool),
        transform: Transform,
        depths: &[f64],
    ) -> Result<(Projection, Array2<f32>)> {
        let spots = matrix.rows();
        let mut pca = self.rules().fit(matrix, &features)?;
        info!(
            "{spots} spots by {} of {} {}; {} components capture {:.2}% of the variance",
            transform.columns.len(),
            features.len(),
            Modality::of(&features),
            pca.scores.ncols(),
            100.0 * pca.captured
        );
        self.remove_depth(&mut pca, depths)?;
        let (Pca { scores, loadings, means, .. }, Transform { formula, columns, weights, .. }) = (pca, transform);
        if let Some(path) = &self.loadings {
            let kept = columns.iter().map(|&column| &features[column]);
            outputs.table(path, Kind::Loadings, features::loading_columns(kept, &means, &loadings))?;
        }
        let projection = Projection { features, are_cut_sites, formula, columns, weights, means, loadings };
        if let Some(path) = &self.projection {
            projection.arrays()?.write(outputs, path, Kind::Projection)?;
        }
        Ok((projection, scores))
    }

    fn stride(&self, spots: usize) -> usize {
        sample_stride(spots, self.counts.iter().map(|folder| Extent::of(folder).entries).sum(), self.settings.fit_spots)
    }

    /// Only a batch of one slice's counts is in memory at a time.
    fn project(&self, slices: &Slices<'_>, projection: &Projection, fewest: usize) -> Result<Reduced> {
        let (mut found, transform) = (Reduced::default(), projection.transform());
        for (slice, path) in self.counts.iter().enumerate() {
            let mut sums = vec![0.0; projection.means.len()];
            slices.visit_batches(slice, |batch| {
                let batch = std::slice::from_ref(batch);
                let counts = usable(slices.features.len(), batch, fewest);
                let matrix = transform.tiled(&counts, &found.add(batch, &counts, &transform));
                if self.model.is_some() {
                    sums.iter_mut().zip(matrix.column_moments()).for_each(|(sum, [own, _])| *sum += own);
                }
                found.components.extend(projection.project(&matrix).into_raw_vec_and_offset().0);
            })?;
            if let Some(model) = &self.model {
                if let Err(fault) = in_file(path, || projection.check_fit(&sums)) {
                    self.settings.trust.refuse(format!("{fault:#}"))?;
                }
                if slices.are_cut_sites[slice] != projection.are_cut_sites {
                    warn_of_cut_sites(path, model);
                }
            }
        }
        Ok(found)
    }

    fn fewest_features(&self, features: usize) -> usize {
        match self.settings.method {
            Method::Weave | Method::Instinct => 0,
            Method::Spatialign => self.settings.min_features.unwrap_or(spatialigns_fewest_features(features)),
        }
    }

    fn rules(&self) -> ReductionRules {
        let Settings {
            min_share,
            min_peaks,
            pca_tiles,
            binarize,
            weighting,
            scale,
            variable_genes,
            components,
            seed,
            ..
        } = self.settings;
        let standardise = self.settings.standardise.unwrap_or(self.settings.method == Method::Weave);
        ReductionRules {
            min_share,
            min_peaks,
            pca_tiles,
            binarize,
            weighting,
            scale,
            standardise,
            variable_genes,
            components,
            seed,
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
}
