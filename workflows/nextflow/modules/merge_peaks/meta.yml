# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_merge_peaks
description: "Makes one set of peaks or genes for all slices, and marks those that they share"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - inputs_names:
        type: list
        description: "A name for each, in their order"
    - inputs:
        type: file
        description: "One per slice: a slice folder, or a BED or narrowPeak file"
  - blacklist:
      type: file
      description: "Leave out the peaks that touch these regions, such as ENCODE's blacklist. Optional: [] for none"
  - settings:
      type: string
      description: "The text of plan/merge-peaks.yaml, or an empty string for the defaults"
output:
  peaks:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
