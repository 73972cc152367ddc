//! `fragment-count`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, ValueEnum};
use serde::Serialize;
use tracing::{info, warn};

use super::counting::{self, check_peaks_fit, count_fragments};
use super::evidence::Trust;
use super::harness::{Resources, Sizes, Stage, paths, warn_of_idle};
use crate::core::{CountRule, Feature, Interval, Modality, Slice, check_contigs, examples, reached};
use crate::formats::tables::features::{FeatureTable, MEASURED, SHARED};
use crate::formats::tables::slice::Notes;
use crate::formats::tables::{Outputs, dropped, per_spot, quality, slice};
use crate::formats::{feature_set, gtf, in_file};
use crate::methods::counting::{LowCounts, Rule, destinations, halve, start_windows};
use crate::methods::gene_models::gene_bodies;
use crate::methods::quality::{Lanes, STRIPE_KINDS, mitochondrial_shares, spot_measures};

/// Counts one slice on the common peaks or genes.
///
/// With --fragments it counts them. Otherwise it carries the slice's own matrix over, and turns
/// counts of cut sites into counts of fragments.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  fragment-count --peaks peaks.parquet --slice E13.slice --fragments fragments.tsv.gz \\\n    --output E13.counts"
)]
pub struct FragmentCount {
    /// The common features: merge-peaks's table, or a BED file
    #[arg(long, value_name = "peaks.parquet")]
    peaks: PathBuf,
    /// The slice, from import-slice
    #[arg(long, value_name = "S.slice")]
    slice: PathBuf,
    /// Plain, gzip or BGZF, in any order; no index is needed. Or a vendor's folder that has them
    #[arg(long, value_name = "FILE")]
    fragments: Option<PathBuf>,
    /// Genes, for the TSS enrichment of --fragments
    #[arg(long, value_name = "FILE.gtf")]
    gtf: Option<PathBuf>,
    /// The folder to write, with each spot's quality in its qc.parquet
    #[arg(long, value_name = "S.counts")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// What to count. A matrix of cut sites is halved unless this is `insertion`
    #[arg(long, ignore_case = true, default_value = "paired")]
    rule: Rule,
    /// What an imported peak matrix holds
    #[arg(long, ignore_case = true, default_value = "auto")]
    matrix_holds: MatrixHolds,
    #[command(flatten)]
    #[serde(flatten)]
    trust: Trust,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum MatrixHolds {
    /// Tell by the excess of even values that cut sites have
    Auto,
    CutSites,
    Fragments,
}

impl Stage for FragmentCount {
    const NAME: &str = "fragment-count";
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.peaks, &self.slice], &[&self.fragments, &self.gtf])
    }

    fn sizes(&self) -> Sizes {
        counting::sizes_with_fragments(&[&self.peaks, &self.slice], self.fragments.as_deref())
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        match &self.fragments {
            Some(_) => sizes.tables() + sizes.text_bytes / counting::TEXT_PER_BYTE_HELD,
            None => sizes.tables() + 9 * sizes.entries,
        }
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let FeatureTable { features: all, shared, .. } = feature_set::read_with_flags(&self.peaks)?;
        let features = Arc::unwrap_or_clone(all);
        let (mitochondrial, measured);
        let (spots, (counts, tallies), rule) = if let Some(path) = &self.fragments {
            ensure!(
                Modality::of(&features) == Modality::Peaks,
                "{}: it holds genes, but fragments are counted in peaks",
                self.peaks.display()
            );
            let spots = per_spot::read_spots(&self.slice)?;
            ensure!(spots.samples.len() == 1, "{}: it holds several samples; give one slice", self.slice.display());
            let (counts, tally) =
                count_fragments(path, &spots, &features, self.settings.rule, &self.starts(&features)?)?;
            in_file(path, || check_peaks_fit(path, &tally, &features, self.settings.trust))?;
            (mitochondrial, measured) = (tally.mitochondrial_shares(), vec![true; features.len()]);
            (spots, (counts, tally.per_spot), Some(self.settings.rule.into()))
        } else {
            let slice = slice::read(&self.slice)?;
            if slice.modality() == Modality::Genes {
                warn_of_idle::<Self>(outputs, &["rule", "matrix-holds"], "the slice has genes")?;
            }
            let destinations = destinations(&slice.features, &features);
            (mitochondrial, measured) = (mitochondrial_shares(&slice), reached(&destinations, features.len()));
            let Slice { spots, counts, rule, .. } =
                in_file(&self.slice, || self.carry_matrix(slice, &features, &destinations, &measured))?;
            (spots, (counts, Vec::new()), rule)
        };
        let lanes = |depths: &[f64]| {
            let positions: Vec<_> = spots.positions.iter().copied().collect::<Option<_>>()?;
            Lanes::new(&positions, depths)
                .map(|lanes| lanes.without_layers(&counts))
                .inspect(|lanes| warn_of_stripes(&spots.samples[0], lanes))
        };
        let measures = spot_measures(&counts, &tallies, mitochondrial, self.gtf.is_some(), lanes);
        let notes = Notes {
            quality: Some(quality::spot_table(&spots, measures)),
            flags: vec![(SHARED, shared), (MEASURED, measured)],
            dropped: dropped::read(&self.slice)?,
        };
        slice::write(outputs, &self.output, &Slice { spots, features, counts, rule }, notes)
    }
}

impl FragmentCount {
    /// The transcription starts of --gtf, if it is of the peaks' genome.
    fn starts(&self, features: &[Feature]) -> Result<Vec<Interval>> {
        let Some(path) = &self.gtf else { return Ok(Vec::new()) };
        let starts = start_windows(&gene_bodies(gtf::read(path)?));
        in_file(path, || check_contigs(starts.iter(), features.iter().filter_map(|peak| peak.interval.as_ref())))?;
        Ok(starts)
    }

    fn carry_matrix(
        &self,
        mut slice: Slice,
        features: &[Feature],
        destinations: &[Option<u32>],
        measured: &[bool],
    ) -> Result<Slice> {
        ensure!(!slice.features.is_empty(), "the slice was imported without a matrix; give its --fragments");
        let reached = measured.iter().filter(|&&is_measured| is_measured).count();
        let names = |features: &[Feature]| examples(features.iter().map(|feature| &feature.id));
        ensure!(
            10 * reached >= features.len().min(slice.features.len()),
            "its features ({}) match only {reached} of the {} in {} ({}); give features of the same genome and kind",
            names(&slice.features),
            features.len(),
            self.peaks.display(),
            names(features)
        );
        let held = (slice.modality() == Modality::Peaks).then(|| self.rule_of(&slice));
        slice.counts = slice.counts.moved(destinations, features.len());
        info!("{}: its matrix covers {reached} of the {} common {}", slice.sample(), features.len(), slice.modality());
        let Some((held, evidence)) = held else { return Ok(Slice { rule: None, ..slice }) };
        let (rule, action) = match (held, self.settings.rule) {
            (CountRule::Insertion, Rule::Insertion) => (held, "kept as they are"),
            (CountRule::Insertion, _) => {
                halve(&mut slice.counts);
                (CountRule::Halved, "halved, rounding up")
            }
            (_, Rule::Insertion) => {
                bail!(
                    "its matrix holds {held} ({evidence}), which cannot give cut sites; give --fragments, or --matrix-holds cut-sites if it does hold them"
                )
            }
            _ => (held, "not halved"),
        };
        info!("{}: the matrix holds {held} ({evidence}): {action}", slice.sample());
        Ok(Slice { rule: Some(rule), ..slice })
    }

    /// What the matrix counts, and how we know. A stored rule wins, so nothing is halved twice.
    fn rule_of(&self, slice: &Slice) -> (CountRule, String) {
        if let Some(rule) = slice.rule {
            return (rule, "as stored with it".to_owned());
        }
        let low = LowCounts::of(&slice.counts.values);
        let evidence = format!("{:.0}% of its values are even", 100.0 * low.evens as f64 / low.entries.max(1) as f64);
        let (cut_sites, evidence) = match self.settings.matrix_holds {
            MatrixHolds::Auto => (low.look_like_cut_sites(), evidence),
            stated => {
                if (stated == MatrixHolds::CutSites) != low.look_like_cut_sites() {
                    warn!("{}: the values contradict --matrix-holds: {evidence}", slice.sample());
                }
                (stated == MatrixHolds::CutSites, "as --matrix-holds says".to_owned())
            }
        };
        (if cut_sites { CountRule::Insertion } else { CountRule::Fragment }, evidence)
    }
}

fn warn_of_stripes(sample: &str, lanes: &Lanes) {
    let stripes: Vec<String> =
        lanes.stripes().map(|(axis, lane, ratio)| format!("{} {lane} ({ratio:.2}x)", STRIPE_KINDS[axis])).collect();
    if !stripes.is_empty() {
        warn!(
            "{sample}: stripes of unusual depth, as from a faulty channel: {}; qc.parquet marks their spots",
            stripes.join(", ")
        );
    }
}
