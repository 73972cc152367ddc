//! `enrich-terms`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgAction, Args, Parser};
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, paths};
use super::values;
use crate::core::{Csr, Feature, GeneIndex, Modality, examples};
use crate::formats::tables::{Kind, Outputs, findings, slice};
use crate::formats::{feature_set, gmt};
use crate::methods::enrichment::{Background, enrich};

/// Tests which gene sets, such as GO terms, each group's marker genes are enriched in.
///
/// The test is hypergeometric, against the genes that could have been markers and that are in any set.
/// Symbols match in any letter case.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  enrich-terms --markers gene-markers.parquet --tested tested-genes.parquet \\\n    --gene-sets GO.gmt --output terms.parquet"
)]
pub struct EnrichTerms {
    /// Marker genes, from find-markers
    #[arg(long, value_name = "markers.parquet")]
    markers: PathBuf,
    /// The genes that were tested: from find-markers --tested, or a slice's folder
    #[arg(long, value_name = "FILE")]
    tested: PathBuf,
    /// Gene sets, by symbol or identifier
    #[arg(long, required = true, num_args = 1.., value_name = "FILE.gmt")]
    gene_sets: Vec<PathBuf>,
    /// The table to write, with the sets that hold any marker
    #[arg(long, value_name = "terms.parquet")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Test the sets that have at least this many of the tested genes
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_size: usize,
    /// Test against the genes that are in any set; false takes all that were tested [paper: false]
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = values::switch)]
    annotated_only: bool,
}

impl Stage for EnrichTerms {
    const NAME: &str = "enrich-terms";
    const PAPER: &[(&str, &str)] = &[("annotated-only", "false")];
    const RESOURCES: Resources = Resources::Single;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths(self.gene_sets.iter().chain([&self.markers, &self.tested]), &[])
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 10 * sizes.text_bytes
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let genes = feature_set::read(&self.tested)?;
        ensure!(
            Modality::of(&genes) == Modality::Genes,
            "{}: these are peaks; gene sets need marker genes, from paired RNA or from --gtf",
            self.tested.display()
        );
        let lists = findings::read_markers(&self.markers, &genes)?;
        let GeneSets { names, members: sets } = GeneSets::read(&self.gene_sets, &genes, self.settings.min_size)?;
        let sets: Vec<&[u32]> = sets.iter().map(Vec::as_slice).collect();
        let mut found = enrich(&lists.markers, &sets, &self.universe(genes.len(), &sets)?);
        found.retain(|own| !own.shared.is_empty());
        let table = findings::enrichment_columns(&found, &lists.groups, |table| {
            table.strings("term", found.iter().map(|own| Some(&names[own.set])))
        });
        outputs.table(
            &self.output,
            Kind::Terms,
            table.strings("genes", found.iter().map(|own| Some(listed(&own.shared, &genes)))),
        )
    }
}

impl EnrichTerms {
    fn universe(&self, genes: usize, sets: &[&[u32]]) -> Result<Background> {
        if !self.settings.annotated_only {
            return Ok(Background::all(genes));
        }
        if sets.len() == 1 {
            warn!("a single gene set has no others to be compared with; give more, or set annotated-only to false");
        }
        // A slice's folder also lists the genes that have no counts.
        let mut is_detected = vec![!self.tested.is_dir(); genes];
        if self.tested.is_dir() {
            slice::visit(&self.tested, genes, Csr::into_floats, |block| {
                block.indices.iter().for_each(|&gene| is_detected[gene as usize] = true);
                Ok(())
            })?;
        }
        Ok(Background::annotated(genes, sets).among(|gene| is_detected[gene]))
    }
}

/// The sets that have at least `min_size` of some genes, each as numbers of those.
pub(super) struct GeneSets {
    pub names: Vec<String>,
    pub members: Vec<Vec<u32>>,
}

impl GeneSets {
    pub fn read(paths: &[PathBuf], genes: &[Feature], min_size: usize) -> Result<Self> {
        let numbers = GeneIndex::new(genes);
        let (mut names, mut sets) = (Vec::new(), Vec::new());
        for path in paths {
            let (own, before) = (gmt::read(path)?, sets.len());
            for set in &own {
                let members = numbers.find_all(&set.genes);
                if members.len() >= min_size.max(1) {
                    names.push(set.name.clone());
                    sets.push(members);
                }
            }
            ensure!(
                sets.len() > before,
                "{}: its genes ({}) are not among those tested ({}); give sets of the same species, by symbol",
                path.display(),
                examples(&own[0].genes),
                examples(genes.iter().map(|gene| &gene.name))
            );
            info!("{}: {} of its {} sets have tested genes", path.display(), sets.len() - before, own.len());
        }
        Ok(Self { names, members: sets })
    }
}

pub(super) fn listed(numbers: &[u32], genes: &[Feature]) -> String {
    numbers.iter().map(|&gene| genes[gene as usize].name.as_str()).collect::<Vec<_>>().join(", ")
}
