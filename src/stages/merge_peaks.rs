//! `merge-peaks`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths, warn_of_idle};
use super::values;
use crate::core::{Feature, Interval, Modality, all_genes, check_contigs, examples, match_genes, reached};
use crate::formats::tables::features::{FeatureTable, SHARED};
use crate::formats::tables::{Kind, Outputs, features};
use crate::formats::{bed, feature_set, in_file};
use crate::methods::counting::PeakIndex;
use crate::methods::features::{MergeRules, Merged, PeakSet, merge_peaks};

/// Below this share of the smallest input, the slices cannot be of one genome or one naming scheme.
const LEAST_SHARED: f64 = 0.05;

/// Makes one set of peaks or genes for all slices, and marks those that they share.
///
/// Peaks that overlap or touch are joined. Slices that already have the same peaks keep them.
/// Genes are matched by identifier, or by symbol where that matches more. The embedding uses only the shared features.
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
    /// A merged peak is shared if this many slices have a peak in it; 0 is all [default: four fifths, but at least 10 or all; paper: 0]
    #[arg(long, value_name = "N", value_parser = values::count::<0, 100_000>)]
    min_slices: Option<usize>,
    /// Also keep the features that are not shared, for markers, tests and exports [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    keep_unshared: bool,
}

impl Stage for MergePeaks {
    const NAME: &str = "merge-peaks";
    const PAPER: &[(&str, &str)] = &[("min-slices", "0"), ("keep-unshared", "false")];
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
        let mut all = match modality {
            Modality::Genes => {
                warn_of_idle::<Self>(outputs, &["min-width", "max-width", "min-slices"], "the slices have genes")?;
                marked_genes(&sets)
            }
            Modality::Peaks => self.merged(&sets),
        };
        let count_shared = |all: &[Marked]| all.iter().filter(|(_, is_shared)| *is_shared).count();
        let shared = count_shared(&all);
        let fewest = sets.iter().map(|set| set.size).min().unwrap_or(0);
        ensure!(
            shared as f64 >= LEAST_SHARED * fewest as f64,
            "only {} {modality} are common to the slices, though each has {fewest} or more; check that they use one genome \
             and one naming scheme, or lower --min-slices for peaks\n  {}",
            shared,
            sets.iter().map(|set| format!("{}: {}", set.path.display(), set.examples)).collect::<Vec<_>>().join("\n  ")
        );
        if 2 * shared < fewest {
            warn!(
                "fewer than half of the smallest slice's {modality} are common to the slices; check that they use one genome, \
                 or lower --min-slices for peaks"
            );
        }
        if let Some(path) = &self.blacklist {
            let regions = bed::read(path)?;
            in_file(path, || remove_listed(&mut all, &regions))?;
        }
        all.retain(|(_, is_shared)| *is_shared || self.settings.keep_unshared);
        info!(
            "{} {modality}, {} of them shared, from {} slices, of which the smallest has {fewest}",
            all.len(),
            count_shared(&all),
            sets.len()
        );
        let table = features::columns(all.iter().map(|(feature, _)| feature));
        outputs.table(&self.output, Kind::Features, table.flags(SHARED, all.iter().map(|(_, is_shared)| *is_shared)))
    }
}

/// A feature, and whether it is shared.
type Marked = (Feature, bool);

impl MergePeaks {
    fn merged(&self, sets: &[Set<'_>]) -> Vec<Marked> {
        let Settings { min_width, max_width, min_slices, .. } = self.settings;
        let min_slices = match min_slices {
            None => MergeRules::usual_min_slices(sets.len()),
            Some(0) => sets.len(),
            Some(least) => least.min(sets.len()),
        };
        let Merged { peaks, of_other_widths } = merge_peaks(
            &sets.iter().map(|set| &set.peaks).collect::<Vec<_>>(),
            &MergeRules { min_width, max_width, min_slices },
        );
        if of_other_widths > 0 {
            info!("{of_other_widths} merged peaks are left out for their width");
        }
        // A tile that few slices have, and none beyond chance, is background.
        let is_sure = |tile: &Interval| sets.iter().any(|set| set.significant.as_ref().unwrap_or(&set.peaks).has(tile));
        let has_doubts = sets.iter().any(|set| set.significant.is_some());
        let peaks: Vec<_> =
            peaks.into_par_iter().filter(|(tile, is_shared)| *is_shared || !has_doubts || is_sure(tile)).collect();
        peaks.into_iter().map(|(peak, is_shared)| (Feature::peak(peak), is_shared)).collect()
    }
}

/// A gene is shared if every slice has it.
fn marked_genes(sets: &[Set<'_>]) -> Vec<Marked> {
    let genes = all_genes(&sets.iter().map(|set| set.genes.as_slice()).collect::<Vec<_>>());
    let measured: Vec<_> = sets.par_iter().map(|set| reached(&match_genes(&set.genes, &genes), genes.len())).collect();
    genes.into_iter().enumerate().map(|(column, gene)| (gene, measured.iter().all(|own| own[column]))).collect()
}

/// One slice's genes, or else its peaks.
struct Set<'a> {
    path: &'a Path,
    modality: Modality,
    size: usize,
    examples: String,
    genes: Vec<Feature>,
    peaks: PeakSet,
    /// Where some are tiles that may be there by chance: the others.
    significant: Option<PeakSet>,
}

impl<'a> Set<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        let FeatureTable { features, significant, .. } = feature_set::read_with_flags(path)?;
        let features = Arc::unwrap_or_clone(features);
        let sure =
            features.iter().zip(&significant).filter(|(_, own)| **own).filter_map(|(tile, _)| tile.interval.as_ref());
        let modality = Modality::of(&features);
        Ok(Self {
            path,
            modality,
            size: features.len(),
            examples: examples(features.iter().map(|feature| &feature.id)),
            peaks: PeakSet::new(features.iter().filter_map(|feature| feature.interval.as_ref())),
            significant: significant.contains(&false).then(|| PeakSet::new(sure)),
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

fn remove_listed(peaks: &mut Vec<Marked>, regions: &[Interval]) -> Result<()> {
    ensure!(
        peaks.iter().all(|(peak, _)| peak.interval.is_some()),
        "a blacklist is for peaks, but the slices have genes"
    );
    check_contigs(regions.iter(), peaks.iter().filter_map(|(peak, _)| peak.interval.as_ref()))?;
    let (listed, before) = (PeakIndex::of(regions.iter().map(Interval::parts)), peaks.len());
    peaks.retain(|(peak, _)| peak.interval.iter().all(|peak| listed.under(peak).next().is_none()));
    ensure!(peaks.iter().any(|(_, is_shared)| *is_shared), "it covers every peak");
    info!("{} peaks touch the blacklist and are left out", before - peaks.len());
    Ok(())
}
