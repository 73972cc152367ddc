name: sliceweave_merge_peaks
description: Makes one set of peaks for all slices, or finds the genes that they share
input:
  - samples: The slices' names, in the files' order. Without them, Nextflow's cache would miss a change of order
    sources: A slice folder or a BED file for each slice
  - blacklist: Regions whose peaks to leave out, or an empty list
  - settings: The text of plan/merge-peaks.yaml, or an empty string for the defaults
output:
  peaks: The common peaks or genes
