//! Every spot that the run has left out, with its reason.

use anyhow::{Result, ensure};
use tracing::{info, warn};

use super::slices::Slices;
use crate::formats::tables::dropped::{self, Dropped};

/// Sound sections lose up to about one spot in a hundred, at their edges.
const NOTABLE_SHARE: f64 = 0.02;

/// `rows` are those that the reduction lost, each with its reason unless it was screened out before.
pub fn list(slices: &Slices<'_>, rows: &[(usize, &str)]) -> Result<Vec<Dropped>> {
    let (spots, mut all, mut first) = (&slices.spots, Vec::new(), 0);
    for ((folder, sample), screened) in slices.folders.iter().zip(&spots.samples).zip(&slices.screened) {
        let own = &rows[rows.partition_point(|&(row, _)| row < first)..];
        let own = &own[..own.partition_point(|&(row, _)| row < first + screened.len())];
        let lost =
            Dropped::gather(own.iter().map(|&(row, reason)| {
                [sample, &spots.barcodes[row], screened[row - first].as_deref().unwrap_or(reason)]
            }));
        let reasons: Vec<String> = lost.iter().map(|own| format!("{}: {}", own.reason, own.barcodes.len())).collect();
        let summary =
            format!("{sample}: {} of {} spots are left out ({})", own.len(), screened.len(), reasons.join("; "));
        ensure!(own.len() < screened.len(), "{summary}; remove the slice, or ease that setting or --min-share");
        // A reason that names a setting is one that the user asked for.
        let unasked = lost.iter().filter(|own| !own.reason.contains("--"));
        if unasked.map(|own| own.barcodes.len()).sum::<usize>() as f64 > NOTABLE_SHARE * screened.len() as f64 {
            warn!(
                "{summary}, as from a bubble, a tear, or the positions of another section; dropped.parquet lists them, \
                 and --min-counts sets the bound"
            );
        } else if 2 * own.len() > screened.len() {
            warn!("{summary}; dropped.parquet lists them");
        } else if !own.is_empty() {
            info!("{summary}");
        }
        all.extend(dropped::read(folder)?.into_iter().chain(lost));
        first += screened.len();
    }
    Ok(all)
}
