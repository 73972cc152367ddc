# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_compare_conditions
description: "Tests what differs between conditions: each feature in each domain and in the whole tissue, and each domain's share"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "The slices: counts, paired RNA from import-slice, or gene scores"
  - design:
      type: file
      description: "Each slice's condition, and any subject and batch: the sample sheet, or from import-design"
  - groups:
      type: file
      description: "Domains, labels or annotations. Spots of no group count only towards the whole tissue"
  - - genes_names:
        type: list
        description: "A name for each, in their order"
    - genes:
        type: file
        description: "A slice's paired RNA or gene scores, to compare as well. Give it once per slice"
  - gene_sets:
      type: file
      description: "Gene sets, for --enriched-terms. Optional: [] for none"
  - motifs:
      type: file
      description: "The table of motifs, from score-motifs. Optional: [] for none"
  - deviations:
      type: file
      description: "From score-motifs, for --motif-differences. Optional: [] for none"
  - matches:
      type: file
      description: "From score-motifs, for --enriched-motifs. Optional: [] for none"
  - write_gene_differences:
      type: boolean
      description: "Also write the tests of --genes"
  - write_motif_differences:
      type: boolean
      description: "Also write the tests of the motifs' deviations"
  - write_enriched_terms:
      type: boolean
      description: "Also write the gene sets' enrichment among the genes that differ"
  - write_enriched_motifs:
      type: boolean
      description: "Also write the motifs' enrichment among the peaks that differ"
  - settings:
      type: string
      description: "The text of plan/compare-conditions.yaml, or an empty string for the defaults"
output:
  differences:
    - "${prefix}.parquet":
        type: file
        description: "The table to write, with every test"
  abundance:
    - "abundance.parquet":
        type: file
        description: "Also write the tests of each group's share of the tissue"
  pseudobulk:
    - "pseudobulk":
        type: directory
        description: "Also write each group's sums and their design, for edgeR and DESeq2"
  gene_differences:
    - "gene-differences.parquet":
        type: file
        description: "Also write the tests of --genes"
  motif_differences:
    - "motif-differences.parquet":
        type: file
        description: "Also write the tests of the motifs' deviations"
  enriched_terms:
    - "difference-terms.parquet":
        type: file
        description: "Also write the gene sets' enrichment among the genes that differ"
  enriched_motifs:
    - "difference-motif-enrichment.parquet":
        type: file
        description: "Also write the motifs' enrichment among the peaks that differ"
