# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_enrich_terms
description: "Tests which gene sets, such as GO terms, each group's marker genes are enriched in"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - markers:
      type: file
      description: "Marker genes, from find-markers"
  - tested:
      type: file
      description: "The genes that were tested: from find-markers --tested, or a slice's folder"
  - gene_sets:
      type: file
      description: "Gene sets, by symbol or identifier"
  - settings:
      type: string
      description: "The text of plan/enrich-terms.yaml, or an empty string for the defaults"
output:
  terms:
    - "${prefix}.parquet":
        type: file
        description: "The table to write, with the sets that hold any marker"
