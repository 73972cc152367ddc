# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_annotate
description: "Labels the unlabelled spots by a vote among their nearest labelled spots"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - embedding:
      type: file
      description: "The embedding, from train or tfidf-pca"
  - labels:
      type: file
      description: "The known labels, from import-labels"
  - settings:
      type: string
      description: "The text of plan/annotate.yaml, or an empty string for the defaults"
output:
  annotations:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
