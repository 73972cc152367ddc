# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_find_markers
description: "Finds the peaks or genes that are specific to each domain, label or slice"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - folders_names:
        type: list
        description: "A name for each, in their order"
    - folders:
        type: file
        description: "The slices: counts, paired RNA from import-slice, gene scores or adjusted values"
  - groups:
      type: file
      description: "Domains, labels or annotations. Spots of no group are left out"
  - - markers_name:
        type: string
        description: "That output's name, without its suffix"
    - tested_name:
        type: string
        description: "That output's name, without its suffix"
  - settings:
      type: string
      description: "The text of plan/find-markers.yaml, or an empty string for the defaults"
output:
  markers:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
  tested:
    - "${tested_name}.parquet":
        type: file
        description: "Also write the features that were tested, for enrich-terms and export-peaks"
