name: sliceweave_train
description: Trains the model that integrates the slices
input:
  - pca: The components
  - graph: The spatial graph
  - settings: The text of plan/train.yaml, or an empty string for the defaults
output:
  embedding: The embedding, free of batch effects
  losses: The losses during training
