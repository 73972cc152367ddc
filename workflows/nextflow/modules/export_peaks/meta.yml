# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_export_peaks
description: "Writes each group's specific peaks, and the background, for other tools"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - markers:
      type: file
      description: "Specific peaks, from find-markers"
  - tested:
      type: file
      description: "The peaks that were tested: from find-markers --tested, or peaks.parquet"
  - chain:
      type: file
      description: "Lift the peaks to another genome first. Optional: [] for none"
  - - bim_names:
        type: list
        description: "A name for each, in their order"
    - bim:
        type: file
        description: "SNPs, in PLINK's format and on the genome that the peaks end on"
  - settings:
      type: string
      description: "The text of plan/export-peaks.yaml, or an empty string for the defaults"
output:
  peak_sets:
    - "${prefix}":
        type: directory
        description: "The folder to write"
