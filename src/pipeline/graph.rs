//! The pipeline. The driver runs this, and `make workflows` writes both workflows from it.
//!
//! ```text
//!  per slice       all slices     per slice         all slices
//!  import-slice -> merge-peaks -> fragment-count -> tfidf-pca -> build-graph -> train -> find-domains
//!                                                                                            |
//!            annotate, evaluate, export-model, markers, conditions, motifs, terms, peak sets, lineage, UMAP -> h5ad, report
//! ```
//!
//! A port with several origins takes the first that the run has. One with none stays empty.

use super::step::Condition::{Planned, With, Without};
use super::step::Origin::{Column, Given, Made, OfPlan, Text};
use super::step::{CONDITIONS_FILE, Condition, DESIGN_FILE, Graph, Origin, Phase, Step};
use crate::stages::values::Method;
use crate::stages::*;

/// The slices are imported and counted, and not replaced by the user's components or embedding.
const COUNTS: &[Condition] = &[Without("pca"), Without("embedding")];
/// The run finds its own domains, and takes none from a saved model.
const FITS: &[Condition] = &[Without("model")];
const INTERPRETS: &[Condition] = &[Without("pca"), Without("embedding"), Without("model")];

const WEAVE: Condition = Planned("weave", |run| run.method == Method::Weave);
const TRAINS_ON_COMPONENTS: Condition = Planned("trains-on-components", |run| run.method != Method::Spatialign);
const TRAINS_ON_COUNTS: Condition =
    Planned("trains-on-counts", |run| run.method == Method::Spatialign || run.has("adjusted"));
/// The sheet has columns that describe the slices.
const DESIGN: Condition = Planned("design", |run| run.design.is_given());
const CONDITIONS: Condition = Planned("conditions", |run| run.design.condition_names().len() > 1);
const MATRICES: Condition = Planned("matrices", |run| run.has_column("matrix"));
/// weave and the adjusted values allow for conditions. Nothing else of the design is a reason to train again.
const TRAINS_ON_CONDITIONS: Condition = Planned("trains-on-conditions", |run| {
    run.design.condition_names().len() > 1 && (run.method == Method::Weave || run.has("adjusted"))
});
const PAIRED_RNA: Condition = Planned("paired-rna", |run| run.has_column("rna"));
const GENES: Condition = Planned("genes", |run| run.has_column("rna") || run.has("gtf"));
const PEAKS: Condition = Planned("peak-data", |run| {
    run.has_column("fragments") || ["blacklist", "gtf", "genome", "chain", "bim"].iter().any(|file| run.has(file))
});
const REFERENCES: Condition = Planned("reference-files", |run| {
    ["blacklist", "gtf", "genome", "gene-sets", "chain", "bim"].iter().any(|file| run.has(file))
});

const SPOTS: [Origin; 2] = [Given("embedding"), Made("pca")];
const GENE_VALUES: [Origin; 2] = [Made("rna"), Made("gene-scores")];

pub fn declared() -> Graph {
    Graph(vec![
        Phase { name: "reduction", about: "From the users' files to the components", steps: reduction() },
        Phase { name: "integration", about: "From the components to the domains", steps: integration() },
        Phase { name: "interpretation", about: "From the domains to what they mean", steps: interpretation() },
    ])
}

fn reduction() -> Vec<Step> {
    vec![
        Step::once::<import_design::ImportDesign>()
            .when(&[DESIGN])
            .reads("input", [OfPlan(DESIGN_FILE)])
            .writes("output", "design.parquet"),
        Step::per_slice::<import_slice::ImportSlice>()
            .when(COUNTS)
            .reads("sample", [Text("sample")])
            .reads("subset", [Text("subset")])
            .reads("matrix", [Column("matrix")])
            .reads("fragments", [Column("tiled")])
            .reads("positions", [Column("positions")])
            .writes("output", "slices/{sample}.slice")
            .emitted_as("slice")
            // An edit to a label in an h5ad imports the slice again, and must cost no more than that.
            .compared_by_content(),
        Step::per_slice::<import_slice::ImportSlice>()
            .called("import-rna")
            .when(INTERPRETS)
            .when(&[PAIRED_RNA])
            .with_switch("paired-rna")
            .reads("sample", [Text("sample")])
            .reads("subset", [Text("subset")])
            .reads("matrix", [Column("rna")])
            .writes("output", "rna/{sample}.slice"),
        Step::once::<merge_peaks::MergePeaks>()
            .when(INTERPRETS)
            .reads("inputs", [Column("peaks"), Made("slices")])
            .reads("blacklist", [Given("blacklist")])
            .writes("output", "peaks.parquet")
            .unless_given(),
        Step::per_slice::<fragment_count::FragmentCount>()
            .when(COUNTS)
            .reads("slice", [Made("slices")])
            .reads("fragments", [Column("fragments")])
            .reads("gtf", [Given("gtf")])
            .read_only_with("fragments")
            .reads("peaks", [Given("model"), Made("peaks")])
            .writes("output", "counts/{sample}.counts"),
        Step::once::<check_references::CheckReferences>()
            .when(COUNTS)
            .when(&[REFERENCES])
            .reads("counts", [Made("counts")])
            .reads("rna", [Made("rna")])
            .reads("blacklist", [Given("blacklist")])
            .reads("gtf", [Given("gtf")])
            .reads("genome", [Given("genome")])
            .reads("motifs", [Given("motifs")])
            .reads("gene-sets", [Given("gene-sets")])
            .reads("chain", [Given("chain")])
            .reads("bim", [Given("bim")])
            .writes("output", "references.parquet"),
        Step::once::<tfidf_pca::TfidfPca>()
            .when(&[Without("embedding")])
            .reads("counts", [Made("counts")])
            .reads("model", [Given("model")])
            .writes("output", "pca.parquet")
            .unless_given()
            .writes("dropped", "dropped.parquet")
            .writes("qc", "qc.parquet")
            .writes("projection", "projection.safetensors")
            .written_when(&[Without("model"), WEAVE]),
    ]
}

fn integration() -> Vec<Step> {
    vec![
        Step::once::<import_labels::ImportLabels>()
            .reads("spots", SPOTS)
            .reads("sources", [Column("labels")])
            .reads("subset", [Text("subset")])
            .writes("output", "labels.parquet"),
        Step::once::<import_obs::ImportObs>()
            .when(&[MATRICES])
            .reads("spots", SPOTS)
            .reads("matrices", [Column("matrix")])
            .reads("subset", [Text("subset")])
            .writes("output", "obs.parquet"),
        Step::once::<build_graph::BuildGraph>().reads("input", SPOTS).writes("output", "graph.parquet").unless_given(),
        Step::once::<train::Train>()
            .when(FITS)
            .after("references")
            .reads("input", [Made("pca")])
            .read_when(TRAINS_ON_COMPONENTS)
            .reads("graph", [Made("graph")])
            .reads("counts", [Made("counts")])
            .read_when(TRAINS_ON_COUNTS)
            .reads("design", [OfPlan(CONDITIONS_FILE)])
            .read_when(TRAINS_ON_CONDITIONS)
            .writes("output", "embedding.parquet")
            .unless_given()
            .writes("losses", "losses.parquet")
            .writes("adjusted", "adjusted/{sample}.values")
            .written_when(&[With("adjusted")])
            .writes("weights", "weights.safetensors")
            .written_when(&[Without("pca"), WEAVE]),
        Step::once::<apply_model::ApplyModel>()
            .when(&[With("model")])
            .reads("model", [Given("model")])
            .reads("input", [Made("pca")])
            .reads("graph", [Made("graph")])
            .writes("output", "embedding.parquet")
            .writes("domains", "domains.parquet")
            .writes("annotations", "annotations.parquet"),
        Step::once::<find_domains::FindDomains>()
            .when(FITS)
            .reads("input", [Made("embedding")])
            .reads("labels", [Made("labels")])
            .reads("graph", [Made("graph")])
            .writes("output", "domains.parquet")
            .writes("levels", "levels.parquet")
            .writes("choice", "choice.parquet"),
        Step::once::<annotate::Annotate>()
            .when(FITS)
            .reads("input", [Made("embedding")])
            .reads("labels", [Made("labels")])
            .writes("output", "annotations.parquet"),
        Step::once::<export_model::ExportModel>()
            .when(INTERPRETS)
            .when(&[WEAVE])
            .reads("input", [Made("embedding")])
            .reads("labels", [Made("labels")])
            .reads("domains", [Made("domains")])
            .reads("projection", [Made("projection")])
            .reads("weights", [Made("weights")])
            .writes("output", "model.safetensors"),
        Step::once::<evaluate::Evaluate>()
            .reads("input", [Made("embedding")])
            .reads("labels", [Made("labels")])
            .reads("domains", [Made("domains")])
            .reads("graph", [Made("graph")])
            .reads("before", [Made("pca")])
            .writes("output", "metrics.parquet"),
    ]
}

fn interpretation() -> Vec<Step> {
    vec![
        Step::per_slice::<score_genes::ScoreGenes>()
            .when(INTERPRETS)
            .when(&[With("gtf")])
            .reads("slice", [Made("counts")])
            .reads("fragments", [Column("fragments")])
            .reads("gtf", [Given("gtf")])
            .writes("output", "gene-scores/{sample}.values"),
        Step::once::<find_markers::FindMarkers>()
            .when(INTERPRETS)
            .reads("folders", [Made("counts")])
            .reads("groups", [Made("domains")])
            .writes("output", "markers.parquet")
            .writes("tested", "tested.parquet"),
        Step::once::<find_markers::FindMarkers>()
            .called("find-gene-markers")
            .when(INTERPRETS)
            .when(&[GENES])
            .reads("folders", GENE_VALUES)
            .reads("groups", [Made("domains")])
            .writes("output", "gene-markers.parquet")
            .writes("tested", "tested-genes.parquet"),
        Step::once::<score_motifs::ScoreMotifs>()
            .when(INTERPRETS)
            .when(&[With("genome")])
            .reads("counts", [Made("counts")])
            .reads("genome", [Given("genome")])
            .reads("motifs", [Given("motifs")])
            .reads("groups", [Made("domains")])
            .reads("markers", [Made("markers")])
            .writes("output", "motifs.parquet")
            .writes("deviations", "deviations.parquet")
            .writes("enrichment", "motif-enrichment.parquet")
            .writes("matches", "motif-matches.parquet")
            .written_when(&[CONDITIONS]),
        Step::once::<enrich_terms::EnrichTerms>()
            .when(INTERPRETS)
            .when(&[With("gene-sets")])
            .reads("markers", [Made("gene-markers"), Made("markers")])
            .reads("tested", [Made("tested-genes"), Made("tested")])
            .reads("gene-sets", [Given("gene-sets")])
            .writes("output", "terms.parquet"),
        Step::once::<compare_conditions::CompareConditions>()
            .when(COUNTS)
            .when(&[CONDITIONS])
            .reads("counts", [Made("counts")])
            .reads("design", [Made("design")])
            .reads("groups", [Made("domains")])
            .reads("genes", GENE_VALUES)
            .reads("gene-sets", [Given("gene-sets")])
            .reads("motifs", [Made("motifs")])
            .reads("deviations", [Made("deviations")])
            .reads("matches", [Made("motif-matches")])
            .writes("output", "differences.parquet")
            .writes("abundance", "abundance.parquet")
            .writes("pseudobulk", "pseudobulk")
            .writes("gene-differences", "gene-differences.parquet")
            .written_when(&[Without("model"), GENES])
            .writes("motif-differences", "motif-differences.parquet")
            .written_when(&[With("genome")])
            .writes("enriched-terms", "difference-terms.parquet")
            .written_when(&[With("gene-sets")])
            .writes("enriched-motifs", "difference-motif-enrichment.parquet")
            .written_when(&[With("genome")]),
        Step::once::<export_peaks::ExportPeaks>()
            .when(INTERPRETS)
            .when(&[PEAKS])
            .reads("markers", [Made("markers")])
            .reads("tested", [Made("tested")])
            .reads("chain", [Given("chain")])
            .reads("bim", [Given("bim")])
            .writes("outdir", "peak-sets"),
        Step::once::<trace_lineage::TraceLineage>()
            .when(FITS)
            .reads("input", [Made("embedding")])
            .reads("groups", [Made("domains")])
            .reads("folders", [Made("counts")])
            .writes("output", "lineage.parquet")
            .writes("pseudotime", "pseudotime.parquet")
            .written_when(COUNTS)
            .written_only_with("folders"),
        Step::once::<embed_umap::EmbedUmap>()
            .when(FITS)
            .reads("input", [Made("embedding")])
            .reads("before", [Made("pca")])
            .writes("output", "umap.parquet"),
        Step::once::<export_h5ad::ExportH5ad>()
            .reads("input", [Made("embedding")])
            .reads_tables(&["domains", "labels", "annotations", "umap", "pseudotime", "design", "obs"])
            .reads_table("before", "pca")
            .reads("adjusted", [Made("adjusted")])
            .reads("counts", [Made("counts")])
            .writes("output", "integrated.h5ad")
            .known_as("h5ad"),
        Step::once::<write_report::WriteReport>()
            .reads("input", [Made("embedding")])
            .reads_tables(&["domains", "labels", "annotations", "umap", "pseudotime", "lineage"])
            .reads_tables(&["metrics", "losses", "choice", "qc", "references", "design", "obs"])
            .reads_tables(&["differences", "gene-differences", "motif-differences", "abundance"])
            .reads_tables(&["markers", "gene-markers", "motifs", "motif-enrichment", "terms"])
            .reads("genes", GENE_VALUES)
            .reads("counts", [Made("counts")])
            .writes("output", "report.html"),
    ]
}

#[cfg(test)]
mod tests {
    use super::super::options::options;
    use super::super::port::Port;
    use super::*;

    #[test]
    fn every_edge_leads_from_an_earlier_step_to_a_port() {
        let (graph, mut made) = (declared(), Vec::new());
        let is_option = |name: &str| options().iter().any(|option| option.name == name);
        for step in graph.steps() {
            for wire in &step.wires {
                Port::of(&step.stage, wire.flag);
                for origin in &wire.origins {
                    match origin {
                        Made(name) => assert!(made.contains(name), "{} reads {name}", step.name),
                        Given(name) => assert!(is_option(name), "{} reads {name}", step.name),
                        Column(_) | Text(_) | OfPlan(_) => {}
                    }
                }
            }
            for output in &step.outputs {
                assert!([step.stage.outputs, step.stage.fills].concat().contains(&output.flag), "{}", output.flag);
                made.push(output.name);
            }
            for condition in step.conditions.iter().chain(step.outputs.iter().flat_map(|output| &output.conditions)) {
                assert!(matches!(condition, Planned(..)) || is_option(condition.name()), "{}", condition.name());
            }
        }
    }

    #[test]
    fn every_binary_is_a_stage_of_the_graph() {
        let sources = std::fs::read_dir("src/bin").unwrap().map(|entry| entry.unwrap().path());
        let mut binaries: Vec<String> = sources.map(|path| path.file_stem().unwrap().display().to_string()).collect();
        let mut stages: Vec<&str> =
            super::super::stages().iter().map(|stage| stage.name).chain(["sliceweave"]).collect();
        binaries.sort();
        stages.sort();
        assert_eq!(binaries, stages);
    }
}
