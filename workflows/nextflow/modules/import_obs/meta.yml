# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_import_obs
description: "Lines up the columns of the input h5ad files' obs with the spots of a run, for the h5ad and the report"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - spots:
      type: file
      description: "The spots of the run"
  - - matrices_names:
        type: list
        description: "A name for each, in their order"
    - matrices:
        type: file
        description: "Each slice's matrix"
  - subset:
      type: map
      description: "By slice. For a file that holds several slices: which rows are this sample's. Give it once per sample"
  - settings:
      type: string
      description: "The text of plan/import-obs.yaml, or an empty string for the defaults"
output:
  obs:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
