//! `merge-peaks`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths};
use super::values;
use crate::core::{Feature, Interval, Modality, check_contigs, examples};
use crate::formats::tables::{Kind, Outputs, features};
use crate::formats::{bed, feature_set, in_file};
use crate::methods::counting::PeakIndex;
use crate::methods::features::{MergeRules, Merged, PeakSet, merge_peaks, shared_genes};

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
    /// Keep merged peaks in which this many slices have a peak; 0 is all [default: four fifths, but at least 10 or all; paper: 0]
    #[arg(long, value_name = "N", value_parser = values::count::<0, 100_000>)]
    min_slices: Option<usize>,
}

impl Stage for MergePeaks {
    const NAME: &str = "merge-peaks";
    const PAPER: &[(&str, &str)] = &[("min-slices", "0")];
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(&self.inputs, &[&self.blacklist])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let is_reading = self.inputs.len().min(rayon::current_num_threads());
        (400 * is_reading + 16 * self.inputs.len()) * sizes.features
            + sizes.text_bytes
            + 20 * sizes.text_bytes * is_reading / self.inputs.len()
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let sets: Vec<Set<'_>> = self.inputs.par_iter().map(|path| Set::read(path)).collect::<Result<_>>()?;
        let modality = check_alike(&sets)?;
        let mut common = match modality {
            Modality::Genes => shared_genes(&sets.iter().map(|set| set.genes.as_slice()).collect::<Vec<_>>()),
            Modality::Peaks => self.merged(&sets),
        };
        let fewest = sets.iter().map(|set| set.size).min().unwrap_or(0);
        ensure!(
            common.len() as f64 >= LEAST_SHARED * fewest as f64,
            "only {} {modality} are common to the slices, though each has {fewest} or more; check that they use one genome \
             and one naming scheme, or lower --min-slices for peaks\n  {}",
            common.len(),
            sets.iter().map(|set| format!("{}: {}", set.path.display(), set.examples)).collect::<Vec<_>>().join("\n  ")
        );
        if 2 * common.len() < fewest {
            warn!(
                "fewer than half of the smallest slice's {modality} are common to the slices; check that they use one genome, \
                 or lower --min-slices for peaks"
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
    fn merged(&self, sets: &[Set<'_>]) -> Vec<Feature> {
        let Settings { min_width, max_width, min_slices } = self.settings;
        let min_slices = match min_slices {
            None => MergeRules::usual_min_slices(sets.len()),
            Some(0) => sets.len(),
            Some(least) => least.min(sets.len()),
        };
        let Merged { peaks, in_too_few_slices, of_other_widths } = merge_peaks(
            &sets.iter().map(|set| &set.peaks).collect::<Vec<_>>(),
            &MergeRules { min_width, max_width, min_slices },
        );
        if in_too_few_slices + of_other_widths > 0 {
            info!(
                "left out: {in_too_few_slices} merged peaks in fewer than {min_slices} slices, and {of_other_widths} for their width"
            );
        }
        peaks.into_iter().map(Feature::peak).collect()
    }
}

/// One slice's genes, or else its peaks.
struct Set<'a> {
    path: &'a Path,
    modality: Modality,
    size: usize,
    examples: String,
    genes: Vec<Feature>,
    peaks: PeakSet,
}

impl<'a> Set<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        let features = feature_set::read(path)?;
        let modality = Modality::of(&features);
        Ok(Self {
            path,
            modality,
            size: features.len(),
            examples: examples(features.iter().map(|feature| &feature.id)),
            peaks: PeakSet::new(features.iter().filter_map(|feature| feature.interval.as_ref())),
            genes: if modality == Modality::Genes { features } else { Vec::new() },
        })
    }
}

/// The modality, if the slices' features can be matched.
fn check_alike(sets: &[Set<'_>]) -> Result<Modality> {
    let Set { path, modality, .. } = sets[0];
    if let Some(other) = sets.iter().find(|set| set.modality != modality) {
        bail!(
            "{} has {} ({}), but {} has {modality}; integrate one modality at a time, with peaks named as chr1:100-200",
            other.path.display(),
            other.modality,
            other.examples,
            path.display()
        );
    }
    let is_numbered = |set: &&Set<'_>| Feature::are_row_numbers(set.genes.iter().map(|gene| &gene.id));
    if let Some(set) = sets.iter().filter(|_| modality == Modality::Genes).find(is_numbered) {
        let cause = format!(
            "{}: its features are only numbered; name them in `var`, as genes or as chr1:100-200",
            set.path.display()
        );
        ensure!(sets.iter().all(|set| set.genes == sets[0].genes), cause);
        warn!("{cause}. They are taken for genes, in the same order in every slice");
    }
    Ok(modality)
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
