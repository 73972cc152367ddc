# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_build_graph
description: "Links each spot to itself and to its neighbours in its own slice"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - pca:
      type: file
      description: "The spots and their positions"
  - settings:
      type: string
      description: "The text of plan/build-graph.yaml, or an empty string for the defaults"
output:
  graph:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
