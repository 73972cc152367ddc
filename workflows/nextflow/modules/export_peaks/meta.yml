name: sliceweave_export_peaks
description: Writes each domain's specific peaks for other tools
input:
  - markers: Each domain's specific peaks
  - tested: The peaks that were tested
  - chain: A chain file to lift the peaks with, or an empty list
  - locations: The SNP files' paths, as text. Without them, Nextflow's cache would miss a change of order
    bim: The SNP files, or an empty list
  - settings: The text of plan/export-peaks.yaml, or an empty string for the defaults
output:
  peak_sets: A folder of BED files, and of LDSC's and SNPsea's files
