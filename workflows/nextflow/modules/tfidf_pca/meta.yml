# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_tfidf_pca
description: "Reduces all slices' counts to principal components"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "The slices, from fragment-count"
  - model:
      type: file
      description: "Take the features, weights and loadings of this model, and fit nothing. Optional: [] for none"
  - write_projection:
      type: boolean
      description: "Also write the way from counts to components, for export-model"
  - settings:
      type: string
      description: "The text of plan/tfidf-pca.yaml, or an empty string for the defaults"
output:
  pca:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
  dropped:
    - "dropped.parquet":
        type: file
        description: "Also list the spots that this stage and the earlier ones dropped, each with its reason"
  qc:
    - "qc.parquet":
        type: file
        description: "Also write each slice's median quality, and each component's correlation with depth"
  projection:
    - "projection.safetensors":
        type: file
        description: "Also write the way from counts to components, for export-model"
