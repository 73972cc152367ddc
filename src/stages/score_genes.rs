//! `score-genes`

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use serde::Serialize;
use tracing::info;

use super::counting::{self, tally_fragments};
use super::harness::{Resources, Sizes, Stage, paths};
use crate::core::{Csr, Feature, Interval, Modality, Spots, check_contigs, contig_key, examples};
use crate::formats::tables::{Outputs, per_spot, slice, values};
use crate::formats::{gtf, in_file};
use crate::methods::counting::{FragmentCounter, PeakIndex, Rule};
use crate::methods::gene_models::gene_bodies;
use crate::methods::gene_scores::{GeneModel, TILE_CEILING, scores};

/// Estimates each gene's activity in one slice from the accessibility in and around it, as ArchR does.
///
/// It counts insertions in 500-base tiles if it is given fragments, and otherwise takes the counts in peaks.
/// Each spot's scores sum to 10,000.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  score-genes --gtf genes.gtf --slice E13.counts --fragments fragments.tsv.gz \\\n    --output E13.values"
)]
pub struct ScoreGenes {
    /// The genes, as GTF or GFF3
    #[arg(long, value_name = "FILE.gtf")]
    gtf: PathBuf,
    /// The slice, with counts in peaks
    #[arg(long, value_name = "S.counts")]
    slice: PathBuf,
    /// Its fragments, or a vendor's folder that has them
    #[arg(long, value_name = "FILE")]
    fragments: Option<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "S.values")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Leave out the genes on these contigs
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_values = ["chrY", "chrM"])]
    skip_contigs: Vec<String>,
}

impl Stage for ScoreGenes {
    const NAME: &str = "score-genes";
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        paths([&self.gtf, &self.slice], &[&self.fragments])
    }

    fn sizes(&self) -> Sizes {
        counting::sizes_with_fragments(&[&self.slice], self.fragments.as_deref())
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        let counted = 2 * sizes.text_bytes / counting::TEXT_PER_BYTE_HELD;
        sizes.tables() + if self.fragments.is_some() { counted } else { 9 * sizes.entries }
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let peaks = slice::read_features(&self.slice)?;
        ensure!(
            Modality::of(&peaks) == Modality::Peaks,
            "{}: it holds genes already; --gtf is for peaks",
            self.slice.display()
        );
        let (mut genes, intervals) =
            (gene_bodies(gtf::read(&self.gtf)?), || peaks.iter().filter_map(|peak| peak.interval.as_ref()));
        genes.retain(|gene| {
            self.settings.skip_contigs.iter().all(|skipped| contig_key(skipped) != contig_key(&gene.body.contig))
        });
        in_file(&self.gtf, || check_contigs(genes.iter().map(|gene| &gene.body), intervals()))?;
        let model = GeneModel::new(&genes);
        let (spots, counts, regions, ceiling) = if let Some(path) = &self.fragments {
            let (spots, tiles) = (per_spot::read_spots(&self.slice)?, model.tiles());
            let counts = count_tiles(path, &spots, &tiles)?;
            (spots, counts, tiles, TILE_CEILING)
        } else {
            let (spots, (counts, _)) =
                (slice::read_own_spots(&self.slice)?, slice::read_counts(&self.slice, peaks.len())?);
            (spots, counts, intervals().map(Interval::parts).collect(), u32::MAX)
        };
        let weights = model.weights(&regions);
        info!(
            "{}: {} genes from {} {}",
            spots.samples[0],
            genes.len(),
            regions.len(),
            if self.fragments.is_some() { "tiles" } else { "peaks" }
        );
        let features: Vec<Feature> =
            genes.iter().map(|gene| Feature::gene(gene.id.clone(), gene.name.clone())).collect();
        let per_spot = features.len().min(counts.values.len() / spots.len());
        values::write_sparse(outputs, &self.output, &spots, &features, per_spot, |rows| {
            scores(&counts, ceiling, &weights, rows)
        })
    }
}

fn count_tiles(path: &Path, spots: &Spots, tiles: &[(&str, Range<u64>)]) -> Result<Csr<u32>> {
    let counter = FragmentCounter::new(PeakIndex::of(tiles.iter().cloned()), &spots.barcodes, Rule::Insertion, &[]);
    let (counts, tally) = tally_fragments(path, &counter, spots)?;
    ensure!(
        tally.in_peaks() > 0,
        "{}: none of its fragments is near a gene; its contigs include {}",
        path.display(),
        examples(&tally.other_contigs)
    );
    Ok(counts)
}
