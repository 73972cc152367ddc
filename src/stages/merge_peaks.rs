//! `merge-peaks`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Stage, paths, values};
use crate::core::{Feature, Interval, Modality, check_contigs, examples};
use crate::formats::tables::{Kind, Outputs, features};
use crate::formats::{bed, feature_set, in_file};
use crate::methods::counting::PeakIndex;
use crate::methods::features::{MergeRules, merge_peaks, shared_genes};

/// Below this share of the smallest input, the slices cannot be of one genome or one naming scheme.
const LEAST_SHARED: f64 = 0.05;

/// Makes one set of peaks for all slices, or finds the genes that they share.
///
/// Peaks that overlap or touch are joined. Slices that already have the same peaks keep them.
/// Genes are matched by identifier, or by symbol where that matches more.
#[derive(Parser)]
#[command(after_help = "Example:\n  merge-peaks --output peaks.parquet E11.slice E13.narrowPeak")]
pub struct MergePeaks {
    /// One per slice: a slice folder, or a BED or narrowPeak file
    #[arg(required = true, value_name = "S.slice | PEAKS.bed")]
    inputs: Vec<PathBuf>,
    /// Leave out the peaks that touch these regions, such as ENCODE's blacklist
    #[arg(long, value_name = "FILE.bed")]
    blacklist: Option<PathBuf>,
    /// The table to write
    #[arg(long, value_name = "peaks.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Keep merged peaks wider than this
    #[arg(long, value_name = "BASES", default_value_t = 20)]
    min_width: u64,
    /// Keep merged peaks narrower than this
    #[arg(long, value_name = "BASES", default_value_t = 10_000)]
    max_width: u64,
    /// Keep merged peaks in which this many slices have a peak [default: all]
    #[arg(long, value_name = "N", value_parser = values::count::<1, 100_000>)]
    min_slices: Option<usize>,
}

impl Stage for MergePeaks {
    const NAME: &str = "merge-peaks";
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.inputs, &[&self.blacklist])
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let sets: Vec<Vec<Feature>> =
            self.inputs.par_iter().map(|path| feature_set::read(path)).collect::<Result<_>>()?;
        let modality = Modality::of(&sets[0]);
        if let Some((path, set)) = self.inputs.iter().zip(&sets).find(|(_, set)| Modality::of(set) != modality) {
            bail!(
                "{} has {} ({}), but {} has {modality}; integrate one modality at a time, with peaks named as chr1:100-200",
                path.display(),
                Modality::of(set),
                examples(set.iter().map(|feature| &feature.id)),
                self.inputs[0].display()
            );
        }
        if let Some((path, _)) = self
            .inputs
            .iter()
            .zip(&sets)
            .find(|(_, set)| Feature::are_row_numbers(set.iter().map(|feature| &feature.id)))
        {
            let cause = format!(
                "{}: its features are only numbered; name them in `var`, as genes or as chr1:100-200",
                path.display()
            );
            ensure!(sets.iter().all(|set| *set == sets[0]), cause);
            warn!("{cause}. They are taken for genes, in the same order in every slice");
        }
        let mut common = match modality {
            Modality::Genes => shared_genes(&sets),
            Modality::Peaks => self.merged(&sets),
        };
        let fewest = sets.iter().map(Vec::len).min().unwrap_or(0);
        let described = self
            .inputs
            .iter()
            .zip(&sets)
            .map(|(path, set)| format!("{}: {}", path.display(), examples(set.iter().map(|feature| &feature.id))));
        ensure!(
            common.len() as f64 >= LEAST_SHARED * fewest as f64,
            "only {} {modality} are common to the slices, though each has {fewest} or more; check that they use one genome \
             and one naming scheme, or lower --min-slices for peaks\n  {}",
            common.len(),
            described.collect::<Vec<_>>().join("\n  ")
        );
        if 2 * common.len() < fewest {
            warn!(
                "fewer than half of the smallest slice's {modality} are common to all slices; check that they use one genome"
            );
        }
        if let Some(path) = &self.blacklist {
            let regions = bed::read(path)?;
            in_file(path, || remove_listed(&mut common, &regions))?;
        }
        info!("{} common {modality} from {} slices, of which the smallest has {fewest}", common.len(), sets.len());
        outputs.table(&self.output, Kind::Features, features::columns(common.iter()))
    }
}

impl MergePeaks {
    fn merged(&self, sets: &[Vec<Feature>]) -> Vec<Feature> {
        let Settings { min_width, max_width, min_slices } = self.settings;
        let rules = MergeRules { min_width, max_width, min_slices: min_slices.unwrap_or(usize::MAX).min(sets.len()) };
        let intervals: Vec<Vec<_>> =
            sets.iter().map(|set| set.iter().filter_map(|peak| peak.interval.clone()).collect()).collect();
        merge_peaks(&intervals, &rules).into_iter().map(Feature::peak).collect()
    }
}

fn remove_listed(peaks: &mut Vec<Feature>, regions: &[Interval]) -> Result<()> {
    ensure!(Modality::of(peaks) == Modality::Peaks, "a blacklist is for peaks, but the slices have genes");
    check_contigs(regions.iter(), peaks.iter().filter_map(|peak| peak.interval.as_ref()))?;
    let (listed, before) = (PeakIndex::of(regions.iter().map(Interval::parts)), peaks.len());
    peaks.retain(|peak| peak.interval.iter().all(|peak| listed.under(peak).next().is_none()));
    ensure!(!peaks.is_empty(), "it covers every peak");
    info!("{} peaks touch the blacklist and are left out", before - peaks.len());
    Ok(())
}
