# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_apply_model
description: "Places new slices in a saved model's space, and gives them its domains and labels"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - model:
      type: file
      description: "From export-model"
  - pca:
      type: file
      description: "The components, from tfidf-pca with the same --model"
  - graph:
      type: file
      description: "The neighbours, from build-graph. Optional: [] for none"
  - settings:
      type: string
      description: "The text of plan/apply-model.yaml, or an empty string for the defaults"
output:
  embedding:
    - "${prefix}.parquet":
        type: file
        description: "The embedding to write"
  domains:
    - "domains.parquet":
        type: file
        description: "Also write each spot's domain, confidence and novelty"
  annotations:
    - "annotations.parquet":
        type: file
        description: "Also write each spot's predicted label"
