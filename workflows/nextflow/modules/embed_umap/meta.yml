name: sliceweave_embed_umap
description: Lays the spots out in two dimensions
input:
  - embedding: The embedding
  - before: The components before integration, or an empty list
  - settings: The text of plan/embed-umap.yaml, or an empty string for the defaults
output:
  umap: UMAP, after and before integration
