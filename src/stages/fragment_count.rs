//! `fragment-count`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, ValueEnum};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Stage, paths};
use crate::core::{CountRule, Csr, Feature, Modality, Slice, Spots, examples};
use crate::formats::tables::{Outputs, per_spot, slice};
use crate::formats::{feature_set, fragments, in_file};
use crate::methods::counting::{FragmentCounter, LowCounts, Rule, Tally, carry_over, destinations, halve};

/// Counts one slice on the common peaks or genes.
///
/// With --fragments it counts them. Otherwise it carries the slice's own matrix over, and turns
/// counts of cut sites into counts of fragments.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  fragment-count --peaks peaks.parquet --slice E13.slice --fragments fragments.tsv.gz --output E13.counts"
)]
pub struct FragmentCount {
    /// The common features: merge-peaks's table, or a BED file
    #[arg(long, value_name = "peaks.parquet")]
    peaks: PathBuf,
    /// The slice, from import-slice
    #[arg(long, value_name = "S.slice")]
    slice: PathBuf,
    /// Plain, gzip or BGZF, in any order; no index is needed
    #[arg(long, value_name = "FILE")]
    fragments: Option<PathBuf>,
    /// The folder to write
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
    type Settings = Settings;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.peaks, &self.slice], &[&self.fragments])
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.output]
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let features = feature_set::read(&self.peaks)?;
        let (spots, counts, rule) = if let Some(path) = &self.fragments {
            ensure!(
                Modality::of(&features) == Modality::Peaks,
                "{}: it holds genes, but fragments are counted in peaks",
                self.peaks.display()
            );
            let spots = per_spot::read_spots(&self.slice)?;
            ensure!(spots.samples.len() == 1, "{}: it holds several samples; give one slice", self.slice.display());
            let counts = self.count_fragments(path, &spots, &features)?;
            (spots, counts, Some(self.settings.rule.into()))
        } else {
            let slice = slice::read(&self.slice)?;
            let (counts, rule) = in_file(&self.slice, || self.carry_matrix(&slice, &features))?;
            (slice.spots, counts, rule)
        };
        slice::write(outputs, &self.output, &Slice { spots, features, counts, rule })
    }
}

impl FragmentCount {
    fn count_fragments(&self, path: &Path, spots: &Spots, features: &[Feature]) -> Result<Csr<u32>> {
        let counter = FragmentCounter::new(features, &spots.barcodes, self.settings.rule);
        let threads = fragments::visit(
            path,
            || counter.thread_tally(),
            #[inline(always)]
            |thread, fragment| counter.add(thread, fragment.contig, [fragment.start, fragment.end], fragment.barcode),
        )?;
        let (counts, tally) = counter.finish(threads);
        in_file(path, || review(&tally, spots, features).and_then(|()| check_coverage(&counts, features, &tally)))?;
        Ok(counts)
    }

    fn carry_matrix(&self, slice: &Slice, features: &[Feature]) -> Result<(Csr<u32>, Option<CountRule>)> {
        ensure!(!slice.features.is_empty(), "the slice was imported without a matrix; give its --fragments");
        let destinations = destinations(&slice.features, features);
        let reached = destinations.iter().flatten().collect::<BTreeSet<_>>().len();
        let names = |features: &[Feature]| examples(features.iter().map(|feature| &feature.id));
        ensure!(
            10 * reached >= features.len().min(slice.features.len()),
            "its features ({}) match only {reached} of the {} in {} ({}); give features of the same genome and kind",
            names(&slice.features),
            features.len(),
            self.peaks.display(),
            names(features)
        );
        let mut counts = carry_over(&slice.counts, &destinations, features.len());
        info!("{}: its matrix covers {reached} of the {} common {}", slice.sample(), features.len(), slice.modality());
        if slice.modality() == Modality::Genes {
            return Ok((counts, None));
        }
        let (held, evidence) = self.rule_of(slice);
        let (rule, action) = match (held, self.settings.rule) {
            (CountRule::Insertion, Rule::Insertion) => (held, "kept as they are"),
            (CountRule::Insertion, _) => {
                halve(&mut counts);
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
        Ok((counts, Some(rule)))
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

/// Logs where the fragments went, and refuses a file that does not belong to these spots and peaks.
fn review(tally: &Tally, spots: &Spots, features: &[Feature]) -> Result<()> {
    ensure!(tally.fragments > 0, "there are no fragments in it");
    if let Some(barcode) = &tally.ambiguous_barcode {
        bail!(
            "it has barcodes such as {barcode:?}, so it holds several libraries; give the slice's barcodes with their suffix"
        );
    }
    let (in_spots, spots_seen): (u64, usize) =
        (tally.per_spot.iter().sum(), tally.per_spot.iter().filter(|&&count| count > 0).count());
    // Either side may rightly have many barcodes that the other lacks, but not both.
    ensure!(
        2 * spots_seen > spots.len() || 2 * in_spots > tally.fragments,
        "only {spots_seen} of the slice's {} barcodes ({}) occur in it; its own include {}; give the fragments of this slice",
        spots.len(),
        examples(&spots.barcodes),
        examples(&tally.other_barcodes)
    );
    let contigs: BTreeSet<&str> =
        features.iter().filter_map(|peak| Some(peak.interval.as_ref()?.contig.as_str())).collect();
    ensure!(
        tally.on_other_contigs < in_spots,
        "its contigs ({}) match none of the peaks' ({}); give peaks and fragments of the same genome",
        examples(&tally.other_contigs),
        examples(&contigs)
    );
    ensure!(tally.in_peaks > 0, "none of its fragments lies in a peak; give peaks and fragments of the same genome");
    if 2 * tally.on_other_contigs > in_spots {
        warn!(
            "{}: most fragments are on contigs that have no peak ({})",
            spots.samples[0],
            examples(&tally.other_contigs)
        );
    }
    info!(
        "{}: {} fragments: {} in peaks, {} between peaks, {} on contigs without peaks, {} of other barcodes; {spots_seen} of {} spots have fragments",
        spots.samples[0],
        tally.fragments,
        tally.in_peaks,
        in_spots - tally.in_peaks - tally.on_other_contigs,
        tally.on_other_contigs,
        tally.fragments - in_spots,
        spots.len()
    );
    Ok(())
}

/// A sorted file that was cut short has no fragments on its last contigs, which would look like a batch effect.
fn check_coverage(counts: &Csr<u32>, features: &[Feature], tally: &Tally) -> Result<()> {
    /// With this many counts elsewhere, chance cannot leave a tenth of the peaks' contigs empty.
    const CONCLUSIVE: u64 = 10_000;
    let mut is_hit = vec![false; features.len()];
    counts.indices.iter().for_each(|&column| is_hit[column as usize] = true);
    let contigs = || features.iter().filter_map(|peak| Some(peak.interval.as_ref()?.contig.as_str()));
    let reached: BTreeSet<&str> =
        contigs().zip(is_hit).filter_map(|(contig, is_hit)| is_hit.then_some(contig)).collect();
    let missed: Vec<&str> = contigs().filter(|contig| !reached.contains(contig)).collect();
    if 10 * missed.len() > features.len() {
        let cause = format!(
            "no fragment lies in any of the {} peaks on {}",
            missed.len(),
            examples(missed.iter().collect::<BTreeSet<_>>())
        );
        ensure!(tally.in_peaks < CONCLUSIVE, "{cause}; the file may be truncated, or else remove those peaks");
        warn!("{cause}");
    }
    Ok(())
}
