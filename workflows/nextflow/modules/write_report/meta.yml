# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_write_report
description: "Writes one HTML file that shows a run's results, and needs no network"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "The embedding"
  - - table_flags:
        type: list
        description: "Any of domains, labels, annotations, umap, pseudotime, lineage, metrics, losses, choice, qc, references, design, obs, differences, gene-differences, motif-differences, abundance, markers, gene-markers, motifs, motif-enrichment, terms"
    - tables:
        type: file
        description: "The table for each"
  - - genes_names:
        type: list
        description: "A name for each, in their order"
    - genes:
        type: file
        description: "A slice's paired RNA or gene scores, to colour the maps by --gene-markers. Give it once per slice"
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "The slices, to colour the maps by depth, quality and markers"
  - settings:
      type: string
      description: "The text of plan/write-report.yaml, or an empty string for the defaults"
output:
  report:
    - "${prefix}.html":
        type: file
        description: "The file to write"
