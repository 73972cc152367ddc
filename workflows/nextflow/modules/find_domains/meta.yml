# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_find_domains
description: "Clusters an embedding into domains that all slices share"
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
      description: "Labels, from import-labels. Optional: [] for none"
  - graph:
      type: file
      description: "The neighbours, from build-graph, for the prior that neighbours share a domain. Optional: [] for none"
  - settings:
      type: string
      description: "The text of plan/find-domains.yaml, or an empty string for the defaults"
output:
  domains:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
  levels:
    - "levels.parquet":
        type: file
        description: "Also write nested coarser and finer domains, in the columns k2, k3 and so on up to twice their number"
  choice:
    - "choice.parquet":
        type: file
        description: "Also write how well each number of domains fits. It has no rows if the number was not chosen that way"
