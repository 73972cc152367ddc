# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_export_model
description: "Gathers a run of the default method into one file, with which apply-model places new slices"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "The embedding, from the same call of train"
  - labels:
      type: file
      description: "From import-labels. Optional: [] for none"
  - domains:
      type: file
      description: "From find-domains"
  - projection:
      type: file
      description: "From tfidf-pca"
  - weights:
      type: file
      description: "From train"
  - settings:
      type: string
      description: "The text of plan/export-model.yaml, or an empty string for the defaults"
output:
  model:
    - "${prefix}.safetensors":
        type: file
        description: "The file to write"
