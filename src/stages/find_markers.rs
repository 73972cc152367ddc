//! `find-markers`

mod feeding;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths};
use super::values::{self, Grouping};
use crate::core::{Feature, Labels, Modality};
use crate::formats::tables::study::{Member, Study};
use crate::formats::tables::{Kind, Outputs, features, findings, slice};
use crate::methods::markers::takes_single_slices;
use crate::methods::markers::{Design, Selection, select};

/// Their number is not known until they are read.
const USUAL_GROUPS: usize = 10;

/// Finds the peaks or genes that are specific to each domain, label or slice.
///
/// Each group is tested against the other spots of the same slices. Counts are compared as shares of the spots'
/// totals, which do not depend on depth; values are taken as they are.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  find-markers --groups domains.parquet --output markers.parquet E11.counts E13.counts"
)]
pub struct FindMarkers {
    /// The slices: counts, paired RNA from import-slice, gene scores or adjusted values
    #[arg(required = true, value_name = "S.counts | S.values")]
    folders: Vec<PathBuf>,
    /// Domains, labels or annotations. Spots of no group are left out
    #[arg(long, value_name = "domains.parquet")]
    groups: PathBuf,
    /// The table to write
    #[arg(long, value_name = "markers.parquet")]
    output: PathBuf,
    /// Also write the features that were tested, for enrich-terms and export-peaks
    #[arg(long, value_name = "FILE")]
    tested: Option<PathBuf>,
    /// Also write every test, marker or not, with the same columns as the markers
    #[arg(long, value_name = "FILE")]
    all_tests: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Which groups: those of --groups, or its slices
    #[arg(long, ignore_case = true, default_value = "group")]
    by: Grouping,
    /// Compare shares within slices; false is Scanpy's rank-sum test on the pooled spots [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    within_slices: bool,
    /// Keep markers whose log2 fold change is above this
    #[arg(long, value_name = "LOG2", default_value_t = 0.2, value_parser = values::non_negative)]
    min_fold_change: f64,
    /// Keep markers whose adjusted p is below this
    #[arg(long, value_name = "P", default_value_t = 0.05, value_parser = values::share)]
    max_adjusted_p: f64,
    /// For peaks: keep each group's best N, in place of the cut on p [paper: 300]
    #[arg(long, value_name = "N")]
    best_peaks: Option<usize>,
    /// For peaks: test those open in this share of the spots [paper: 0.03]
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = values::share)]
    min_share: f64,
}

impl Stage for FindMarkers {
    const NAME: &str = "find-markers";
    const PAPER: &[(&str, &str)] = &[("within-slices", "false"), ("best-peaks", "300"), ("min-share", "0.03")];
    const OUTPUTS: &[&str] = &["output", "tested", "all-tests"];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(self.folders.iter().chain([&self.groups]), &[])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        // The modality is not known yet, and peaks take the most.
        let is_one_at_a_time = takes_single_slices(self.is_stratified(), self.settings.min_share, Modality::Peaks);
        let held = if is_one_at_a_time { sizes.largest_slice } else { sizes.entries };
        let groups = if self.settings.by == Grouping::Slice { self.folders.len() } else { USUAL_GROUPS };
        let holds_values = slice::kind_of(&self.folders[0]).is_ok_and(|kind| kind == Kind::Values);
        sizes.tables()
            + 112 * groups * sizes.features
            + 9 * if holds_values { held.min(feeding::VALUES_PER_PASS) } else { held }
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, groups) = self.settings.by.read(&self.groups)?;
        let study = Study::open_some(&self.folders, &spots)?;
        let design = self.design(&groups);
        let (all, trial) = feeding::test(&study, &groups, design)?;
        let (columns, contrasts) = trial.finish();
        let features: Vec<Feature> = columns.into_iter().map(|column| all[column].clone()).collect();
        let selected = |selection: &Selection| {
            let mut markers = select(&contrasts, design.groups, trial.scale, selection);
            markers.retain(|marker| (marker.group as usize) < groups.names.len());
            markers
        };
        let selection = self.selection(Modality::of(&features));
        let markers = selected(&selection);
        let (paired, modality) =
            (study.members.iter().map(|member| member.run_rows.len()).sum::<usize>(), Modality::of(&features));
        info!(
            "{} markers of {} groups, among {} {modality} in {paired} of the {} spots",
            markers.len(),
            groups.names.len(),
            features.len(),
            spots.len()
        );
        let has_one_group = |member: &Member| {
            let mut own = member.run_rows.iter().filter_map(|&row| groups.codes[row]);
            own.next().is_none_or(|first| own.all(|group| group == first))
        };
        if design.is_stratified
            && design.groups > 1
            && study.members.len() > 1
            && study.members.iter().all(has_one_group)
        {
            warn!("no slice holds two groups, so none can be compared; use --by slice, or --within-slices false");
        } else if markers.is_empty() && design.groups > 1 {
            warn!("none of the {modality} marks any group");
        }
        outputs.table(&self.output, Kind::Markers, findings::marker_columns(&markers, &groups.names, &features))?;
        if let Some(path) = &self.all_tests {
            let tests = selected(&selection.widened());
            outputs.table(path, Kind::Tests, findings::marker_columns(&tests, &groups.names, &features))?;
        }
        self.tested
            .as_deref()
            .map_or(Ok(()), |path| outputs.table(path, Kind::Features, features::columns(features.iter())))
    }
}

impl FindMarkers {
    fn is_stratified(&self) -> bool {
        self.settings.within_slices && self.settings.by == Grouping::Group
    }

    fn design(&self, groups: &Labels) -> Design {
        Design {
            groups: groups.names.len().max(1),
            is_stratified: self.is_stratified(),
            by_ranks: !self.settings.within_slices,
            min_share: self.settings.min_share,
        }
    }

    fn selection(&self, modality: Modality) -> Selection {
        let Settings { within_slices, min_fold_change, max_adjusted_p, best_peaks, .. } = self.settings;
        let best = best_peaks.filter(|_| modality == Modality::Peaks);
        Selection {
            // METHOD: group by group, one run in five with eight groups would report a false marker.
            adjust_jointly: within_slices,
            min_statistic: if within_slices { 0.0 } else { f64::NEG_INFINITY },
            min_log2_fold_change: min_fold_change,
            max_adjusted_p: if best.is_some() { f64::INFINITY } else { max_adjusted_p },
            most_per_group: best.unwrap_or(usize::MAX),
        }
    }
}
