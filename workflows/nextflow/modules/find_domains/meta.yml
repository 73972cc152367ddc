name: sliceweave_find_domains
description: Clusters the embedding into domains that the slices share
input:
  - embedding: The embedding
  - labels: The spots' labels
  - graph: The spatial graph
  - settings: The text of plan/find-domains.yaml, or an empty string for the defaults
output:
  domains: Each spot's domain
  choice: How the number of domains was chosen, for the report
  levels: Nested coarser and finer domains
