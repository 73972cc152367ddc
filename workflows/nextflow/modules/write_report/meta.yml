name: sliceweave_write_report
description: Writes the report
input:
  - embedding: The embedding
  - names: The flags of the further tables, such as `domains` and `umap`
    tables: A table for each of them
  - gene_samples: The slices' names, in the files' order
    genes: Each slice's paired RNA or gene scores, or an empty list
  - samples: The slices' names, in the files' order
    counts: A counts folder for each slice, or an empty list
  - settings: The text of plan/write-report.yaml, or an empty string for the defaults
output:
  report: One HTML page
