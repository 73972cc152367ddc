# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_trace_lineage
description: "Links domains or slices by PAGA, and orders the spots by CytoTRACE"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "The embedding"
  - groups:
      type: file
      description: "Domains, labels or annotations"
  - - folders_names:
        type: list
        description: "A name for each, in their order"
    - folders:
        type: file
        description: "For --pseudotime: the slices' counts, gene scores or adjusted values"
  - settings:
      type: string
      description: "The text of plan/trace-lineage.yaml, or an empty string for the defaults"
output:
  lineage:
    - "${prefix}.parquet":
        type: file
        description: "The table of PAGA's links to write"
  pseudotime:
    - "pseudotime.parquet":
        type: file
        description: "Also write each spot's CytoTRACE score, pseudotime and row of the transition matrix"
