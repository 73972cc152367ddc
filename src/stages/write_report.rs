//! `write-report`

mod conditions;
mod spots;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::harness::{Resources, Sizes, Stage, paths};
use super::result_files::ResultFiles;
use crate::formats::in_file;
use crate::formats::palette::PALETTE;
use crate::formats::report;
use crate::formats::tables::{Kind, Outputs, Table, per_spot};

/// Writes one HTML file that shows a run's results, and needs no network.
///
/// Every input but the embedding is optional; the report shows what it is given.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  write-report --input embedding.parquet --domains domains.parquet --umap umap.parquet \\\n    --output report.html"
)]
pub struct WriteReport {
    /// The slices, to colour the maps by depth, quality and markers
    #[arg(value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// The embedding
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    #[command(flatten)]
    results: ResultFiles,
    /// From evaluate
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
    /// From train
    #[arg(long, value_name = "FILE")]
    losses: Option<PathBuf>,
    /// From find-domains
    #[arg(long, value_name = "FILE")]
    choice: Option<PathBuf>,
    /// From tfidf-pca
    #[arg(long, value_name = "FILE")]
    qc: Option<PathBuf>,
    /// From check-references
    #[arg(long, value_name = "FILE")]
    references: Option<PathBuf>,
    /// From find-markers
    #[arg(long, value_name = "FILE")]
    markers: Option<PathBuf>,
    /// From find-markers, on paired RNA or gene scores
    #[arg(long, value_name = "FILE")]
    gene_markers: Option<PathBuf>,
    /// From score-motifs
    #[arg(long, value_name = "FILE")]
    motifs: Option<PathBuf>,
    /// From score-motifs
    #[arg(long, value_name = "FILE")]
    motif_enrichment: Option<PathBuf>,
    /// From enrich-terms
    #[arg(long, value_name = "FILE")]
    terms: Option<PathBuf>,
    /// From trace-lineage
    #[arg(long, value_name = "FILE")]
    lineage: Option<PathBuf>,
    /// From compare-conditions
    #[arg(long, value_name = "FILE")]
    differences: Option<PathBuf>,
    /// From compare-conditions
    #[arg(long, value_name = "FILE")]
    gene_differences: Option<PathBuf>,
    /// From compare-conditions
    #[arg(long, value_name = "FILE")]
    motif_differences: Option<PathBuf>,
    /// From compare-conditions
    #[arg(long, value_name = "FILE")]
    abundance: Option<PathBuf>,
    /// A slice's paired RNA or gene scores, to colour the maps by --gene-markers. Give it once per slice
    #[arg(long, value_name = "S.values")]
    genes: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "report.html")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The report's heading
    #[arg(long, default_value = "Integrated slices")]
    title: String,
    /// Warnings to show beside the stages' own, a line each. A run gives those of its plan
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    more_warnings: String,
}

impl Stage for WriteReport {
    const NAME: &str = "write-report";
    const WRITES: &str = "html";
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        let tables = self.tables().into_iter().filter_map(|(_, file, ..)| file.as_deref()).collect();
        [
            paths(self.counts.iter().chain(&self.genes).chain([&self.input]), &[&self.references]),
            paths([], &[&self.differences, &self.gene_differences, &self.motif_differences]),
            self.results.paths(),
            tables,
        ]
        .concat()
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 300 * sizes.spots
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let spots = per_spot::read_spots(&self.input)?;
        let mut data = self.spot_data(&spots)?;
        data.extend(self.condition_data(&spots)?);
        let mut tables = Map::new();
        for (name, file, kind, most) in self.tables() {
            if let Some(path) = file {
                tables.insert(name.to_owned(), in_file(path, || records(&Table::read(path, &[kind])?, kind, most))?);
            }
        }
        let mut own = outputs.provenance(Kind::Report);
        own.warnings.extend(self.settings.more_warnings.lines().map(str::to_owned));
        let more = json!({
            "title": self.settings.title, "version": own.program_version, "palette": PALETTE,
            "tables": tables, "settings": own.earlier, "warnings": own.warnings,
        });
        data.extend(more.as_object().cloned().unwrap_or_default());
        outputs.create(&self.output, |path| report::write(&path, &Value::Object(data)))
    }
}

impl WriteReport {
    /// Each with its name in the page, and the most rows that the page gets of it, or of each group in it.
    fn tables(&self) -> [(&'static str, &Option<PathBuf>, Kind, usize); 11] {
        [
            ("metrics", &self.metrics, Kind::Metrics, 1000),
            ("losses", &self.losses, Kind::Losses, 100_000),
            ("choice", &self.choice, Kind::Choice, 1000),
            ("qc", &self.qc, Kind::Quality, 100_000),
            ("markers", &self.markers, Kind::Markers, 10),
            ("geneMarkers", &self.gene_markers, Kind::Markers, 10),
            ("motifs", &self.motifs, Kind::Motifs, 12),
            ("motifEnrichment", &self.motif_enrichment, Kind::MotifEnrichment, 5),
            ("terms", &self.terms, Kind::Terms, 5),
            ("abundance", &self.abundance, Kind::Abundance, 100),
            ("lineage", &self.lineage, Kind::Lineage, 2000),
        ]
    }
}

fn records(table: &Table, kind: Kind, most: usize) -> Result<Value> {
    let optional = |name| if table.has(name) { table.strings(name) } else { Ok(vec![None; table.rows()]) };
    let (groups, samples, mut seen) = (optional("group")?, optional("sample")?, rustc_hash::FxHashMap::default());
    // The page shows only pooled scores and pooled components.
    let components = optional("component")?;
    let is_shown = |row: usize| samples[row].is_none() || (kind == Kind::Quality && components[row].is_none());
    let rows = (0..table.rows())
        .filter(|&row| is_shown(row) && *seen.entry(&groups[row]).and_modify(|count| *count += 1).or_insert(1) <= most);
    table.records(&rows.collect::<Vec<_>>())
}
