name: sliceweave_evaluate
description: Scores the embedding and the domains
input:
  - embedding: The embedding
  - labels: The spots' labels
  - domains: The domains
  - graph: The spatial graph
  - before: The components before integration, or an empty list
  - settings: The text of plan/evaluate.yaml, or an empty string for the defaults
output:
  metrics: The scores
