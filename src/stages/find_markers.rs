//! `find-markers`

mod contrasts;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::values::{self, Grouping};
use super::harness::{Stage, paths};
use crate::core::{Labels, Modality};
use crate::formats::tables::study::Study;
use crate::formats::tables::{Kind, Outputs, features, findings};
use crate::methods::markers::{Design, Selection, select};
use contrasts::Tested;

/// Finds the peaks or genes that are specific to each domain, label or slice.
///
/// Each group is tested against the other spots by Wilcoxon's rank-sum test, among spots of one slice and of
/// similar depth. Counts are taken as shares of their spot's total; values are taken as they are.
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
    /// Compare within slices and levels of depth, allowing for ties; false is Scanpy's test on the pooled spots [paper: false]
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
    /// Keep every test, marker or not
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = values::switch)]
    keep_all: bool,
}

impl Stage for FindMarkers {
    const NAME: &str = "find-markers";
    const PAPER: &[(&str, &str)] = &[("within-slices", "false"), ("best-peaks", "300"), ("min-share", "0.03")];
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths(self.folders.iter().chain([&self.groups]), &[])
    }

    fn outputs(&self) -> Vec<&Path> {
        paths([&self.output], &[&self.tested])
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, groups) = self.settings.by.read(&self.groups)?;
        let study = Study::open_some(&self.folders, &spots)?;
        let design = self.design(&study, &groups);
        let Tested { features, contrasts, scale } =
            contrasts::test(&study, &design, self.settings.min_share, self.is_stratified())?;
        let mut markers = select(&contrasts, design.groups, scale, &self.selection(Modality::of(&features)));
        markers.retain(|marker| (marker.group as usize) < groups.names.len());
        let (paired, modality) =
            (study.members.iter().map(|member| member.run_rows.len()).sum::<usize>(), Modality::of(&features));
        info!(
            "{} markers of {} groups, among {} {modality} in {paired} of the {} spots",
            markers.len(),
            groups.names.len(),
            features.len(),
            spots.len()
        );
        if design.strata.len() > 1
            && design.strata.iter().all(|spots| spots.iter().all(|spot| spot.1 == spots[0].1))
            && design.groups > 1
        {
            warn!("no slice holds two groups, so none can be compared; use --by slice, or --within-slices false");
        } else if markers.is_empty() && design.groups > 1 {
            warn!("none of the {modality} marks any group");
        }
        outputs.table(&self.output, Kind::Markers, findings::marker_columns(&markers, &groups.names, &features))?;
        self.tested
            .as_deref()
            .map_or(Ok(()), |path| outputs.table(path, Kind::Features, features::columns(features.iter())))
    }
}

impl FindMarkers {
    fn is_stratified(&self) -> bool {
        self.settings.within_slices && self.settings.by == Grouping::Group
    }

    /// Its rows count through the study's slices.
    fn design(&self, study: &Study, groups: &Labels) -> Design {
        let mut row = 0;
        let mut strata: Vec<Vec<(usize, u32)>> = Vec::new();
        for member in &study.members {
            strata.push(
                member.run_rows.iter().zip(row..).filter_map(|(&spot, row)| Some((row, groups.codes[spot]?))).collect(),
            );
            row += member.run_rows.len();
        }
        if !self.is_stratified() {
            strata = vec![strata.concat()];
        }
        Design {
            groups: groups.names.len().max(1),
            strata,
            allow_for_ties: self.settings.within_slices,
            is_by_depth: false,
        }
    }

    fn selection(&self, modality: Modality) -> Selection {
        let Settings { within_slices, min_fold_change, max_adjusted_p, best_peaks, keep_all, .. } = self.settings;
        let best = best_peaks.filter(|_| modality == Modality::Peaks && !keep_all);
        Selection {
            // METHOD: group by group, one run in five with eight groups would report a false marker.
            adjust_jointly: within_slices,
            min_statistic: if within_slices && !keep_all { 0.0 } else { f64::NEG_INFINITY },
            min_log2_fold_change: if keep_all { f64::NEG_INFINITY } else { min_fold_change },
            max_adjusted_p: if keep_all || best.is_some() { f64::INFINITY } else { max_adjusted_p },
            most_per_group: best.unwrap_or(usize::MAX),
        }
    }
}
