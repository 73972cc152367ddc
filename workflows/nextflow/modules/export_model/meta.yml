name: sliceweave_export_model
description: Gathers a run of weave into one file, with which apply-model places new slices
input:
  - embedding: The embedding
  - labels: The spots' labels
  - domains: The domains
  - projection: The projection, from tfidf-pca
  - weights: The weights, from train
  - settings: The text of plan/export-model.yaml, or an empty string for the defaults
output:
  model: The model
