# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_import_design
description: "Writes what the sample sheet says about each slice: its condition, subject and batch, and any other columns"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - input:
      type: file
      description: "The sample sheet. Its columns of files are not read"
  - settings:
      type: string
      description: "The text of plan/import-design.yaml, or an empty string for the defaults"
output:
  design:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
