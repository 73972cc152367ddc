//! `check-references`

mod places;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::evidence::Trust;
use super::harness::{Resources, Sizes, Stage, paths};
use crate::core::{Feature, GeneIndex, Modality, examples};
use crate::formats::tables::{Columns, Kind, Outputs, slice};
use crate::formats::{gmt, gtf, in_file, motifs};
use crate::methods::evidence::{Strength, foreign_names};
use crate::methods::gene_models::gene_bodies;
use places::Peaks;

/// Tests that the reference files fit the slices, before any time is spent on training.
///
/// It stops at a file that is clearly of another build, species or naming, and warns where that only seems so.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  check-references --gtf genes.gtf --gene-sets GO.gmt --output references.parquet E11.counts"
)]
pub struct CheckReferences {
    /// The slices, from fragment-count. The first stands for all
    #[arg(required = true, value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// A slice's paired RNA, whose genes the gene sets must have. Give it once per slice
    #[arg(long, value_name = "S.slice")]
    rna: Vec<PathBuf>,
    /// Regions to leave out
    #[arg(long, value_name = "FILE.bed")]
    blacklist: Option<PathBuf>,
    /// Genes
    #[arg(long, value_name = "FILE.gtf")]
    gtf: Option<PathBuf>,
    /// The genome
    #[arg(long, value_name = "FILE.fa")]
    genome: Option<PathBuf>,
    /// Motifs
    #[arg(long, value_name = "FILE")]
    motifs: Option<PathBuf>,
    /// Gene sets
    #[arg(long, value_name = "FILE.gmt")]
    gene_sets: Option<PathBuf>,
    /// A chain from the peaks' genome to another
    #[arg(long, value_name = "FILE.chain")]
    chain: Option<PathBuf>,
    /// SNPs, on the genome that the peaks end on
    #[arg(long, num_args = 1.., value_name = "FILE.bim")]
    bim: Vec<PathBuf>,
    /// The table to write, with a row for each doubt
    #[arg(long, value_name = "references.parquet")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    #[command(flatten)]
    #[serde(flatten)]
    trust: Trust,
}

/// A reference file, with the option that names it.
type Reference<'a> = (&'static str, &'a Path);

struct Doubts {
    trust: Trust,
    /// Each with its option.
    found: Vec<(&'static str, String)>,
}

impl Doubts {
    fn add(&mut self, (option, path): Reference<'_>, strength: Strength, finding: String) -> Result<()> {
        in_file(path, || self.trust.act_on(strength, format!("the file of --{option} {finding}")))?;
        self.found.push((option, finding));
        Ok(())
    }
}

impl Stage for CheckReferences {
    const NAME: &str = "check-references";
    // Of a genome it reads only the start.
    const HASHES_INPUTS: bool = false;
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        let files = [&self.blacklist, &self.gtf, &self.genome, &self.motifs, &self.gene_sets, &self.chain];
        paths(self.counts.iter().chain(&self.rna).chain(&self.bim), &files)
    }

    fn sizes(&self) -> Sizes {
        Sizes::of(&paths(self.bim.iter().chain(&self.counts[..1]), &[&self.gtf, &self.gene_sets, &self.chain]))
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + sizes.text_bytes / 4 + self.genome.as_ref().map_or(0, |_| places::JUDGED_BASES)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let mut doubts = Doubts { trust: self.settings.trust, found: Vec::new() };
        let features = slice::read_features(&self.counts[0])?;
        self.motifs.as_deref().map(motifs::read).transpose()?;
        let genes = self.gtf.as_deref().map(gtf::read).transpose()?.map(gene_bodies).unwrap_or_default();
        let of_peaks = [("gtf", &self.gtf), ("genome", &self.genome), ("chain", &self.chain)];
        let of_peaks = of_peaks.into_iter().filter_map(|(option, file)| file.as_ref().map(|_| option));
        if let Some(option) = of_peaks.chain(self.bim.first().map(|_| "bim")).next() {
            ensure!(
                Modality::of(&features) == Modality::Peaks,
                "the slices hold genes already; --{option} is for peaks"
            );
        }
        if Modality::of(&features) == Modality::Peaks {
            Peaks::new(&features).check(self, &genes, &mut doubts)?;
        }
        if let Some(path) = &self.gene_sets {
            let measured = match (self.rna.first(), &self.gtf) {
                (Some(folder), _) => slice::read_features(folder)?,
                (None, Some(_)) => genes.into_iter().map(|gene| Feature::gene(gene.id, gene.name)).collect(),
                (None, None) => features,
            };
            check_gene_sets(path, &measured, &mut doubts)?;
        }
        let table = Columns::default()
            .strings("option", doubts.found.iter().map(|(option, _)| Some(option)))
            .strings("finding", doubts.found.iter().map(|(_, finding)| Some(finding)));
        outputs.table(&self.output, Kind::References, table)
    }
}

fn check_gene_sets(path: &Path, genes: &[Feature], doubts: &mut Doubts) -> Result<()> {
    ensure!(
        Modality::of(genes) == Modality::Genes,
        "the slices hold peaks; gene sets need marker genes, from paired RNA or from --gtf"
    );
    let sets = gmt::read(path)?;
    let names: FxHashSet<&String> = sets.iter().flat_map(|set| &set.genes).collect();
    let common = GeneIndex::new(genes).find_all(names.iter().copied()).len();
    let Some(strength) = foreign_names(common, [names.len(), genes.len()]) else { return Ok(()) };
    let finding = format!(
        "has {} genes ({}), of which only {common} are among the slices' {} ({}); give sets of the same species, by symbol",
        names.len(),
        examples(&sets[0].genes),
        genes.len(),
        examples(genes.iter().map(|gene| &gene.name))
    );
    doubts.add(("gene-sets", path), strength, finding)
}
