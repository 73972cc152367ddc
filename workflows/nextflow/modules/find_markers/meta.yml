name: sliceweave_find_markers
description: Finds each domain's specific peaks or genes
input:
  - samples: The slices' names, in the files' order
    folders: Each slice's counts, paired RNA or gene scores
  - groups: The domains
  - markers_name: The stem of the table of markers
    tested_name: The stem of the table of tested features
  - settings: The text of plan/find-markers.yaml, or an empty string for the defaults
output:
  markers: Each domain's markers
  tested: The features that were tested
