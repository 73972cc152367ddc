# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_evaluate
description: "Scores one embedding, or several side by side, from sliceweave or any other tool"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "Our table, a Parquet or CSV table with numbered columns, or an h5ad and its obsm KEY"
  - labels:
      type: file
      description: "From import-labels, or any table that it reads [default: those of the first h5ad among the inputs]. Optional: [] for none"
  - domains:
      type: file
      description: "From find-domains, one per input [default: a mixture with a domain per label, and no spatial prior]. Optional: [] for none"
  - graph:
      type: file
      description: "From build-graph [default: its default graph on the positions]. Optional: [] for none"
  - before:
      type: file
      description: "The embedding before integration, for batch PCR. Optional: [] for none"
  - settings:
      type: string
      description: "The text of plan/evaluate.yaml, or an empty string for the defaults"
output:
  metrics:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
