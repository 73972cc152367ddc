# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_embed_umap
description: "Lays the spots out in two dimensions by UMAP, after integration and before it"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "The embedding"
  - before:
      type: file
      description: "The components before integration, for a second layout. Optional: [] for none"
  - settings:
      type: string
      description: "The text of plan/embed-umap.yaml, or an empty string for the defaults"
output:
  umap:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
