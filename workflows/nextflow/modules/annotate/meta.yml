name: sliceweave_annotate
description: Predicts the labels of unlabelled spots
input:
  - embedding: The embedding
  - labels: The spots' labels
  - settings: The text of plan/annotate.yaml, or an empty string for the defaults
output:
  annotations: Each spot's label, given or predicted
