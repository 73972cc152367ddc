//! `export-peaks`

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths};
use super::values;
use crate::core::{Interval, check_contigs, contig_key};
use crate::formats::exports::{self, GroupFiles};
use crate::formats::tables::{Outputs, findings};
use crate::formats::variants::{self, Snp};
use crate::formats::{bed, chain, feature_set, in_file};
use crate::methods::counting::PeakIndex;
use crate::methods::liftover::Lifter;

const BACKGROUND: &str = "background";

/// Writes each group's specific peaks, and the background, for other tools.
///
/// The background is the peaks that are specific to no group. Each set becomes a BED file, and with --bim
/// also LDSC's annotation files and SNPsea's list of SNPs. files.tsv in the folder lists them all.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  export-peaks --markers markers.parquet --tested tested.parquet \\\n    --chain mm10ToHg19.over.chain.gz --bim 1000G.*.bim --outdir peak-sets"
)]
pub struct ExportPeaks {
    /// Specific peaks, from find-markers
    #[arg(long, value_name = "markers.parquet")]
    markers: PathBuf,
    /// The peaks that were tested: from find-markers --tested, or peaks.parquet
    #[arg(long, value_name = "FILE")]
    tested: PathBuf,
    /// Lift the peaks to another genome first
    #[arg(long, value_name = "FILE.chain")]
    chain: Option<PathBuf>,
    /// SNPs, in PLINK's format and on the genome that the peaks end on
    #[arg(long, num_args = 1.., value_name = "FILE.bim")]
    bim: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    outdir: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The share of a peak's bases that must lift. Between species, use about 0.1
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, value_parser = values::share)]
    min_match: f64,
}

impl Stage for ExportPeaks {
    const NAME: &str = "export-peaks";
    const OUTPUTS: &[&str] = &["outdir"];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(self.bim.iter().chain([&self.markers, &self.tested]), &[&self.chain])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 8 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let features = feature_set::read(&self.tested)?;
        let peaks: Vec<Interval> = features.iter().filter_map(|peak| peak.interval.clone()).collect();
        ensure!(peaks.len() == features.len(), "{}: these are genes, not peaks", self.tested.display());
        let (lists, peaks) = (findings::read_markers(&self.markers, &features)?, self.lifted(peaks)?);
        let snps = self
            .bim
            .par_iter()
            .map(|path| variants::read_bim(path))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        let chromosomes = self.by_chromosome(&snps, &peaks)?;

        let mut is_specific = vec![false; peaks.len()];
        lists.markers.iter().flatten().for_each(|&peak| is_specific[peak as usize] = true);
        let background: Vec<u32> = (0..peaks.len() as u32).filter(|&peak| !is_specific[peak as usize]).collect();
        let mut sets: Vec<PeakSet> = Vec::new();
        let groups: Vec<&str> = [BACKGROUND].into_iter().chain(lists.groups.iter().map(String::as_str)).collect();
        let names = groups.iter().zip(exports::file_stems(groups.iter().copied()));
        for ((group, stem), members) in names.zip([background].into_iter().chain(lists.markers)) {
            let mut peaks: Vec<Interval> = members.iter().filter_map(|&peak| peaks[peak as usize].clone()).collect();
            peaks.sort_unstable();
            sets.push(PeakSet { group: group.to_string(), stem, peaks });
        }
        info!("{} groups have specific peaks; the background has {}", sets.len() - 1, sets[0].peaks.len());
        outputs.create(&self.outdir, |folder| {
            fs::create_dir(&folder)?;
            let files = sets.par_iter().map(|set| set.write(&folder, &chromosomes));
            exports::finish(&folder, &files.collect::<Result<Vec<_>>>()?)
        })
    }
}

impl ExportPeaks {
    fn lifted(&self, peaks: Vec<Interval>) -> Result<Vec<Option<Interval>>> {
        let Some(path) = &self.chain else { return Ok(peaks.into_iter().map(Some).collect()) };
        let chains = chain::read(path)?;
        in_file(path, || check_contigs(chains.iter().map(|chain| &chain.source), peaks.iter()))?;
        let lifter = Lifter::new(&chains);
        let lifted: Vec<Option<Interval>> =
            peaks.par_iter().map(|peak| lifter.lift(peak, self.settings.min_match)).collect();
        let count = lifted.iter().flatten().count();
        ensure!(count > 0, "{}: it lifts none of the peaks; give a chain from their genome", path.display());
        info!("{count} of {} peaks lift; the others are left out", peaks.len());
        if 2 * count < peaks.len() {
            warn!("most peaks do not lift through the chain; between species, lower --min-match");
        }
        Ok(lifted)
    }

    /// Whether PLINK's 23 is a chromosome or X is decided by all the peaks, not by each set's.
    fn by_chromosome<'a>(
        &self,
        snps: &'a [Snp],
        peaks: &[Option<Interval>],
    ) -> Result<BTreeMap<&'a str, Chromosome<'a>>> {
        let contigs: BTreeSet<&str> = peaks.iter().flatten().map(|peak| contig_key(&peak.contig)).collect();
        let mut chromosomes = BTreeMap::new();
        for same in snps.chunk_by(|a, b| a.chromosome == b.chromosome) {
            let contig = same[0].contig(|name| contigs.contains(contig_key(name)));
            let own = chromosomes.entry(same[0].chromosome.trim_start_matches("chr"));
            own.or_insert(Chromosome { contig, snps: Vec::new() }).snps.extend(same);
        }
        if let Some(path) = self.bim.first() {
            let place = |own: &Chromosome<'_>| Interval { contig: own.contig.to_owned(), start: 0, end: 1 };
            let places: Vec<Interval> = chromosomes.values().map(place).collect();
            in_file(path, || check_contigs(places.iter(), peaks.iter().flatten()))?;
        }
        Ok(chromosomes)
    }
}

struct Chromosome<'a> {
    /// The peaks' name for it.
    contig: &'a str,
    snps: Vec<&'a Snp>,
}

struct PeakSet {
    group: String,
    stem: String,
    peaks: Vec<Interval>,
}

impl PeakSet {
    fn write<'a>(&'a self, folder: &'a Path, chromosomes: &BTreeMap<&str, Chromosome<'_>>) -> Result<GroupFiles<'a>> {
        let mut files = GroupFiles::new(folder, &self.stem, &self.group);
        files.add("bed", "peaks", self.peaks.len(), bed::lines(&self.peaks).as_bytes())?;
        let (index, mut inside) = (PeakIndex::of(self.peaks.iter().map(Interval::parts)), Vec::new());
        for (name, Chromosome { contig, snps }) in chromosomes {
            let peaks = index.contig(contig);
            let is_inside = |snp: &Snp| {
                peaks.is_some_and(|peaks| {
                    peaks.overlapping(snp.position.saturating_sub(1), snp.position).next().is_some()
                })
            };
            let marked = snps.iter().map(|&snp| (snp, is_inside(snp)));
            inside.extend(marked.clone().filter_map(|(snp, is_inside)| is_inside.then_some(snp)));
            files.add(
                &format!("{name}.annot.gz"),
                "ldsc",
                snps.len(),
                &variants::ldsc_annotation(&format!("set_{}", self.stem), marked)?,
            )?;
        }
        if !chromosomes.is_empty() {
            files.add("snps.txt", "snpsea", inside.len(), &variants::snpsea_list(inside.into_iter()))?;
        }
        Ok(files)
    }
}
