//! `score-motifs`

mod sequences;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrow_array::types::{Float32Type, Float64Type, Int32Type};
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::info;

use super::harness::{Resources, Sizes, Stage, paths};
use super::values::{self, Grouping};
use crate::core::{Enrichment, Feature, Interval, Labels, Modality, Motif};
use crate::formats::motifs;
use crate::formats::tables::study::Study;
use crate::formats::tables::{Columns, Kind, Outputs, features, findings, per_spot};
use crate::methods::enrichment::{Background, PeakTraits, enrich};
use crate::methods::motifs::{Deviations, Scanner, Summaries, WIDEST_MOTIF, backgrounds};

/// Spots are scored in batches of about this many counts.
const BATCH_ENTRIES: usize = 1 << 22;

/// Finds motifs in the peaks, and scores each spot's accessibility at them as chromVAR does.
///
/// The table lists the motifs by their variability between spots. With markers, it also tests which motifs
/// are enriched in each group's specific peaks, against peaks of like GC content, depth and width.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  score-motifs --genome mm10.fa.gz --motifs JASPAR.txt --groups domains.parquet \\\n    --markers markers.parquet \\\n    --output motifs.parquet --enrichment motif-enrichment.parquet E11.counts E13.counts"
)]
pub struct ScoreMotifs {
    /// The slices, from fragment-count
    #[arg(required = true, value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// The genome, plain or compressed
    #[arg(long, value_name = "FILE.fa")]
    genome: PathBuf,
    /// Motifs in JASPAR's, MEME's or HOMER's format
    #[arg(long, value_name = "FILE")]
    motifs: PathBuf,
    /// Domains, labels or annotations, whose rows are the spots to score
    #[arg(long, value_name = "domains.parquet")]
    groups: PathBuf,
    /// The groups' specific peaks, from find-markers
    #[arg(long, value_name = "markers.parquet")]
    markers: Option<PathBuf>,
    /// The table of motifs to write
    #[arg(long, value_name = "motifs.parquet")]
    output: PathBuf,
    /// Also write each spot's deviations and z-scores, in the order of the motif file
    #[arg(long, value_name = "FILE")]
    deviations: Option<PathBuf>,
    /// Also write each group's mean z-scores, and the enrichment in its markers
    #[arg(long, value_name = "FILE")]
    enrichment: Option<PathBuf>,
    /// Also write each peak's GC share, motifs and background peaks
    #[arg(long, value_name = "FILE")]
    matches: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// A match is a score that random DNA reaches with this chance
    #[arg(long, value_name = "P", default_value_t = 5e-5, value_parser = values::share)]
    p_value: f64,
    /// Background peaks for each peak
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = values::count::<2, 1000>)]
    backgrounds: usize,
    /// Test markers against peaks of like GC content, depth and width; false takes all peaks [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    matched_peaks: bool,
    /// Seeds the backgrounds
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Stage for ScoreMotifs {
    const NAME: &str = "score-motifs";
    const PAPER: &[(&str, &str)] = &[("matched-peaks", "false")];
    const OUTPUTS: &[&str] = &["output", "deviations", "enrichment", "matches"];
    const RESOURCES: Resources = Resources::High;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(self.counts.iter().chain([&self.genome, &self.motifs, &self.groups]), &[&self.markers])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 20 * self.settings.backgrounds * sizes.features + 40 * BATCH_ENTRIES.min(sizes.entries)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (motifs, (spots, groups)) = (motifs::read(&self.motifs)?, Grouping::Group.read(&self.groups)?);
        if let Some(wide) = motifs.iter().find(|motif| motif.counts.len() > WIDEST_MOTIF) {
            anyhow::bail!(
                "{}: motif {:?} has over {WIDEST_MOTIF} positions, which is the limit",
                self.motifs.display(),
                wide.id
            );
        }
        let study = Study::open(&self.counts, &spots)?;
        let peaks = study.features()?;
        ensure!(
            Modality::of(peaks) == Modality::Peaks && !study.holds_values,
            "{}: motifs need counts in peaks",
            self.counts[0].display()
        );
        let markers = self.read_markers(peaks, &groups)?;
        let (matches, gc) = sequences::scan(&self.genome, peaks, &Scanner::new(&motifs, self.settings.p_value))?;
        info!("{} matches of {} motifs in {} peaks", matches.neighbours.len(), motifs.len(), peaks.len());
        let mut totals = vec![0.0; peaks.len()];
        study.visit(|_, block| {
            block
                .indices
                .iter()
                .zip(&block.values)
                .for_each(|(&peak, &count)| totals[peak as usize] += f64::from(count));
            Ok(())
        })?;
        let drawn = backgrounds(&totals, &gc, self.settings.backgrounds, self.settings.seed);
        let (deviations, mut summaries) = (
            Deviations::new(&matches, motifs.len(), &totals, &drawn),
            Summaries::new(motifs.len(), groups.names.len()),
        );
        let mut score = |write: &mut dyn FnMut(Columns) -> Result<()>| {
            study.visit_batches(BATCH_ENTRIES, |rows, batch| {
                let ([deviations, z], widths) = (deviations.of(batch), || rows.iter().map(|_| motifs.len()));
                summaries.add(&z, rows.iter().map(|&row| groups.codes[row]));
                let table = per_spot::spot_columns(&spots.select(rows.iter().copied()));
                write(table.lists::<Float32Type>("deviation", widths(), deviations).lists::<Float32Type>(
                    "z",
                    widths(),
                    z,
                ))
            })
        };
        match &self.deviations {
            Some(path) => {
                outputs.table_in_parts(path, Kind::Deviations, |writer| score(&mut |part| writer.add(part)))?
            }
            None => score(&mut |_| Ok(()))?,
        }

        let mut members = vec![Vec::new(); motifs.len()];
        matches.edges().for_each(|(peak, motif)| members[motif].push(peak as u32));
        outputs.table(&self.output, Kind::Motifs, motif_columns(&motifs, &members, &summaries))?;
        if let Some(path) = &self.enrichment {
            let sets: Vec<&[u32]> = members.iter().map(Vec::as_slice).collect();
            let found = enrich(&markers, &sets, &self.background(peaks, &gc, &totals));
            outputs.table(path, Kind::MotifEnrichment, enrichment_columns(found, &motifs, &groups, &summaries))?;
        }
        if let Some(path) = &self.matches {
            let signed = |numbers: Vec<u32>| bytemuck::cast_vec(numbers);
            let lengths: Vec<usize> = (0..peaks.len()).map(|peak| matches.row(peak).len()).collect();
            let table = (features::columns(peaks.iter()).numbers::<Float64Type>("gc", gc.into_iter().map(Some)))
                .lists::<Int32Type>("motifs", lengths, signed(matches.neighbours))
                .lists::<Int32Type>("backgrounds", peaks.iter().map(|_| self.settings.backgrounds), signed(drawn));
            outputs.table(path, Kind::Features, table)?;
        }
        Ok(())
    }
}

impl ScoreMotifs {
    fn background(&self, peaks: &[Feature], gc: &[f64], totals: &[f64]) -> Background {
        if !self.settings.matched_peaks {
            return Background::all(peaks.len());
        }
        matched_background(peaks, gc, totals)
    }

    /// Each group's specific peaks.
    fn read_markers(&self, peaks: &[Feature], groups: &Labels) -> Result<Vec<Vec<u32>>> {
        let lists =
            self.markers.as_deref().map(|path| findings::read_markers(path, peaks)).transpose()?.unwrap_or_default();
        ensure!(
            lists.groups.iter().all(|group| groups.names.contains(group)),
            "the markers are of other groups than those of {}",
            self.groups.display()
        );
        let of_group = |name: &String| {
            lists.groups.iter().position(|own| own == name).map_or(Vec::new(), |place| lists.markers[place].clone())
        };
        Ok(groups.names.iter().map(of_group).collect())
    }
}

pub(super) fn matched_background(peaks: &[Feature], gc: &[f64], totals: &[f64]) -> Background {
    let traits = |((peak, &gc), &total): ((&Feature, _), _)| PeakTraits {
        gc,
        total,
        width: peak.interval.as_ref().map_or(0, Interval::width),
    };
    Background::matched(&peaks.iter().zip(gc).zip(totals).map(traits).collect::<Vec<_>>())
}

fn motif_columns(motifs: &[Motif], members: &[Vec<u32>], summaries: &Summaries) -> Columns {
    let mut order: Vec<usize> = (0..motifs.len()).collect();
    order.sort_by(|&a, &b| summaries.variability(b).total_cmp(&summaries.variability(a)));
    findings::with_motifs(Columns::default(), order.iter().map(|&motif| &motifs[motif]))
        .numbers::<Int32Type>("number", order.iter().map(|&motif| Some(motif as i32)))
        .numbers::<Int32Type>("peaks", order.iter().map(|&motif| Some(members[motif].len() as i32)))
        .numbers::<Float64Type>("variability", order.iter().map(|&motif| Some(summaries.variability(motif))))
}

/// By group; within a group by p, and then by mean z-score.
fn enrichment_columns(mut found: Vec<Enrichment>, motifs: &[Motif], groups: &Labels, summaries: &Summaries) -> Columns {
    let mean_z = |own: &Enrichment| summaries.mean(own.group, own.set);
    found.sort_by(|a, b| a.group.cmp(&b.group).then(a.p.total_cmp(&b.p)).then(mean_z(b).total_cmp(&mean_z(a))));
    findings::enrichment_columns(&found, &groups.names, |table| {
        findings::with_motifs(table, found.iter().map(|own| &motifs[own.set]))
            .numbers::<Float64Type>("mean_z", found.iter().map(|own| Some(mean_z(own))))
    })
}
