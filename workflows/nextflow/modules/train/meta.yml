name: sliceweave_train
description: Trains the model that integrates the slices
input:
  - pca: For weave and INSTINCT the components, otherwise an empty list
  - graph: The spatial graph
  - samples: For spatiAlign and for adjusted values the slices' names, otherwise an empty list
    counts: Their counts folders
  - adjusted: Whether to write adjusted values
  - for_model: Whether to write the weights
  - settings: The text of plan/train.yaml, or an empty string for the defaults
output:
  embedding: The embedding, free of batch effects
  losses: The losses during training
  weights: The trained weights, for export-model, if they were asked for
  adjusted: A list of the slices' folders of adjusted values, under their escaped names; empty if none were asked for
