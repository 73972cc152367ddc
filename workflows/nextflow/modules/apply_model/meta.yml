name: sliceweave_apply_model
description: Places new slices in a saved model's space, and gives them its domains and labels
input:
  - model: The model of an earlier run
  - pca: The components, from tfidf-pca with the same model
  - graph: The spatial graph
  - settings: The text of plan/apply-model.yaml, or an empty string for the defaults
output:
  embedding: The slices in the model's space
  domains: Each spot's domain, unless it is novel
  annotations: Each spot's predicted label
