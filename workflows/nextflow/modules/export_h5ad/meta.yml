name: sliceweave_export_h5ad
description: Gathers the results for Scanpy and Squidpy
input:
  - embedding: The embedding
  - names: The flags of the further tables, such as `domains` and `umap`
    tables: A table for each of them
  - adjusted_samples: The slices' names, in the files' order
    adjusted: Each slice's adjusted values, or an empty list
  - samples: The slices' names, in the files' order
    counts: A counts folder for each slice, or an empty list
  - settings: The text of plan/export-h5ad.yaml, or an empty string for the defaults
output:
  h5ad: Everything, in one file
