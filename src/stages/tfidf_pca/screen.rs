//! The bounds that a spot must keep to stay in the run.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use tracing::warn;

use crate::core::examples;
use crate::formats::tables::quality::read_measures;
use crate::methods::quality::least_counts;
use crate::stages::values;

const DEAD: &str = "far fewer counts than its slice's usual spot";

#[derive(Args, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Screen {
    /// Leave out spots with fewer counts; 0 keeps all [default: about a twentieth of the slice's median; paper: 0]
    #[arg(long, value_name = "N")]
    min_counts: Option<u64>,
    /// Leave out spots with fewer fragments [default: import-slice's setting, if it has one]
    #[arg(long, value_name = "N")]
    pub min_fragments: Option<u64>,
    /// Leave out spots with a lower TSS enrichment. It needs fragments and a GTF
    #[arg(long, value_name = "RATIO", value_parser = values::non_negative)]
    min_tss_enrichment: Option<f64>,
    /// Leave out spots with a lower share of their fragments in peaks
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    min_share_in_peaks: Option<f64>,
    /// Leave out spots with a higher share of their fragments or counts in the mitochondrion
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    max_mitochondrial_share: Option<f64>,
}

/// A setting's bound on a column of a slice's qc.parquet.
struct Bound {
    setting: &'static str,
    measure: &'static str,
    /// What a slice must have for that measure.
    needs: &'static str,
    allowed: std::ops::RangeInclusive<f64>,
}

/// One slice's spots, each with the reason for leaving it out, if any.
pub struct Screened {
    pub reasons: Vec<Option<String>>,
    /// The settings for which it lacks the measure.
    lacks: Vec<&'static str>,
}

impl Screen {
    fn bounds(&self) -> Vec<Bound> {
        let from = |least: Option<f64>| least.map(|least| least..=f64::INFINITY);
        let all = [
            ("min-fragments", "fragments", "fragments", from(self.min_fragments.map(|least| least as f64))),
            ("min-tss-enrichment", "tss_enrichment", "fragments and --gtf", from(self.min_tss_enrichment)),
            ("min-share-in-peaks", "share_in_peaks", "fragments", from(self.min_share_in_peaks)),
            (
                "max-mitochondrial-share",
                "mitochondrial_share",
                "genes named MT-, or peaks or fragments on chrM",
                self.max_mitochondrial_share.map(|most| 0.0..=most),
            ),
        ];
        let bound = |(setting, measure, needs, allowed): (_, _, _, Option<_>)| {
            Some(Bound { setting, measure, needs, allowed: allowed? })
        };
        all.into_iter().filter_map(bound).collect()
    }

    /// `totals` are the counts of the folder's spots. A spot that has none is dropped later, whatever the settings.
    pub fn of_slice(&self, folder: &Path, totals: &[f64]) -> Result<Screened> {
        let (least, reason) =
            self.min_counts.map_or_else(|| (least_counts(totals), DEAD), |least| (least as f64, "below --min-counts"));
        let is_shallow = |total: f64| total > 0.0 && total < least;
        let mut reasons: Vec<_> = totals.iter().map(|&total| is_shallow(total).then(|| reason.to_owned())).collect();
        let (bounds, mut lacks) = (self.bounds(), Vec::new());
        let measures = if bounds.is_empty() { Vec::new() } else { read_measures(folder)? };
        for Bound { setting, measure, allowed, .. } in bounds {
            let Some((_, values)) =
                measures.iter().find(|(name, values)| name == measure && values.iter().any(Option::is_some))
            else {
                lacks.push(setting);
                continue;
            };
            ensure!(values.len() == totals.len(), "{}: its qc.parquet does not have a row per spot", folder.display());
            for (reason, value) in reasons.iter_mut().zip(values) {
                // The user's own bound is the better reason.
                if value.is_some_and(|value| !allowed.contains(&value))
                    && reason.as_deref().is_none_or(|own| own == DEAD)
                {
                    *reason =
                        Some(format!("{} --{setting}", if setting.starts_with("min") { "below" } else { "above" }));
                }
            }
        }
        Ok(Screened { reasons, lacks })
    }

    pub fn warn_of_idle_bounds(&self, samples: &[String], slices: &[Screened]) {
        for Bound { setting, needs, .. } in self.bounds() {
            let lacking =
                || samples.iter().zip(slices).filter(|(_, own)| own.lacks.contains(&setting)).map(|(name, _)| name);
            if lacking().next().is_some() {
                warn!("the setting `{setting}` has no effect on {}, since it needs {needs}", examples(lacking()));
            }
        }
    }
}
