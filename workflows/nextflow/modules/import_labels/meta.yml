# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_import_labels
description: "Lines up users' labels with the spots of a run"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - spots:
      type: file
      description: "The spots to label"
  - - sources_names:
        type: list
        description: "A name for each, in their order"
    - sources:
        type: file
        description: "One slice's h5ad or table of barcode and label; or one table of sample, barcode and label"
  - subset:
      type: map
      description: "By slice. For a file that holds several slices: which rows are this sample's. Give it once per sample"
  - settings:
      type: string
      description: "The text of plan/import-labels.yaml, or an empty string for the defaults"
output:
  labels:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
