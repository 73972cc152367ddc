# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_export_h5ad
description: "Writes a run's results as one h5ad for Scanpy and Squidpy"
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
        description: "Any of domains, labels, annotations, umap, pseudotime, design, obs, before"
    - tables:
        type: file
        description: "The table for each"
  - - adjusted_names:
        type: list
        description: "A name for each, in their order"
    - adjusted:
        type: file
        description: "A slice's adjusted values, for the layer `adjusted`. Give it once per slice"
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "The slices, from fragment-count. Without them X has no columns"
  - settings:
      type: string
      description: "The text of plan/export-h5ad.yaml, or an empty string for the defaults"
output:
  h5ad:
    - "${prefix}.h5ad":
        type: file
        description: "The file to write"
