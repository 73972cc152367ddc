# Written by `make workflows` from src/pipeline/. Edits here are lost.

VERSION = "0.2.0"

# Each has a file of settings in the plan.
STAGES = [
    "import-design",
    "import-slice",
    "merge-peaks",
    "fragment-count",
    "check-references",
    "tfidf-pca",
    "import-labels",
    "import-obs",
    "build-graph",
    "train",
    "apply-model",
    "find-domains",
    "annotate",
    "export-model",
    "evaluate",
    "score-genes",
    "find-markers",
    "score-motifs",
    "enrich-terms",
    "compare-conditions",
    "export-peaks",
    "trace-lineage",
    "embed-umap",
    "export-h5ad",
    "write-report",
]

# The config's keys that are flags of `sliceweave plan`.
OPTIONS = [
    "model",
    "method",
    "domains",
    "spatial",
    "seed",
    "label_column",
    "baseline",
    "device",
    "min_counts",
    "min_fragments",
    "min_tss_enrichment",
    "min_share_in_peaks",
    "max_mitochondrial_share",
    "trust_inputs",
    "adjusted",
    "blacklist",
    "gtf",
    "genome",
    "motifs",
    "gene_sets",
    "chain",
    "bim",
    "peaks",
    "pca",
    "graph",
    "embedding",
    "preset",
]

# Those that are true or false.
SWITCHES = [
    "spatial",
    "trust_inputs",
    "adjusted",
]

# Those that name several files.
FILE_LISTS = [
    "bim",
]

# Those that take the place of the result of their name.
OWN_FILES = [
    "peaks",
    "pca",
    "graph",
    "embedding",
]

# Where the rules write each result.
RESULTS = {
    "design": "<results>/design.parquet",
    "slices": "<results>/slices/{sample}.slice",
    "rna": "<results>/rna/{sample}.slice",
    "peaks": "<results>/peaks.parquet",
    "counts": "<results>/counts/{sample}.counts",
    "references": "<results>/references.parquet",
    "pca": "<results>/pca.parquet",
    "dropped": "<results>/dropped.parquet",
    "qc": "<results>/qc.parquet",
    "projection": "<results>/.optional/projection.safetensors",
    "labels": "<results>/labels.parquet",
    "obs": "<results>/obs.parquet",
    "graph": "<results>/graph.parquet",
    "embedding": "<results>/embedding.parquet",
    "losses": "<results>/losses.parquet",
    "adjusted": "<results>/adjusted",
    "weights": "<results>/.optional/weights.safetensors",
    "domains": "<results>/domains.parquet",
    "annotations": "<results>/annotations.parquet",
    "levels": "<results>/levels.parquet",
    "choice": "<results>/choice.parquet",
    "model": "<results>/model.safetensors",
    "metrics": "<results>/metrics.parquet",
    "gene_scores": "<results>/gene-scores/{sample}.values",
    "markers": "<results>/markers.parquet",
    "tested": "<results>/tested.parquet",
    "gene_markers": "<results>/gene-markers.parquet",
    "tested_genes": "<results>/tested-genes.parquet",
    "motifs": "<results>/motifs.parquet",
    "deviations": "<results>/deviations.parquet",
    "motif_enrichment": "<results>/motif-enrichment.parquet",
    "motif_matches": "<results>/.optional/motif-matches.parquet",
    "terms": "<results>/terms.parquet",
    "differences": "<results>/differences.parquet",
    "abundance": "<results>/abundance.parquet",
    "pseudobulk": "<results>/pseudobulk",
    "gene_differences": "<results>/.optional/gene-differences.parquet",
    "motif_differences": "<results>/motif-differences.parquet",
    "difference_terms": "<results>/difference-terms.parquet",
    "difference_motif_enrichment": "<results>/difference-motif-enrichment.parquet",
    "peak_sets": "<results>/peak-sets",
    "lineage": "<results>/lineage.parquet",
    "pseudotime": "<results>/pseudotime.parquet",
    "umap": "<results>/umap.parquet",
    "h5ad": "<results>/integrated.h5ad",
    "report": "<results>/report.html",
}

# The usual places of the results that only some plans have.
COPIES = {
    "projection": "<results>/projection.safetensors",
    "weights": "<results>/weights.safetensors",
    "motif_matches": "<results>/motif-matches.parquet",
    "gene_differences": "<results>/gene-differences.parquet",
}

# The results that are compared by content, each with its checkpoint.
CHECKPOINTS = {
    "slices": "import_slice",
}
