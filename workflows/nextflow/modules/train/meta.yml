# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_train
description: "Learns an embedding in which the slices' batch effects are gone"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - pca:
      type: file
      description: "For weave and INSTINCT: the components, from tfidf-pca. Optional: [] for none"
  - graph:
      type: file
      description: "The neighbours, from build-graph. Optional: [] for none"
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "For spatiAlign, and for --adjusted: the slices, from fragment-count"
  - design:
      type: file
      description: "For weave, and for --adjusted: the slices' conditions, from import-design. Optional: [] for none"
  - write_adjusted:
      type: boolean
      description: "For weave and spatiAlign: also write each slice's adjusted values, as DIR/S.values"
  - write_weights:
      type: boolean
      description: "Also write the trained weights"
  - settings:
      type: string
      description: "The text of plan/train.yaml, or an empty string for the defaults"
output:
  embedding:
    - "${prefix}.parquet":
        type: file
        description: "The table to write"
  losses:
    - "losses.parquet":
        type: file
        description: "Also write every step's unweighted losses"
  adjusted:
    - "adjusted/*.values":
        type: directory
        description: "For weave and spatiAlign: also write each slice's adjusted values, as DIR/S.values"
  weights:
    - "weights.safetensors":
        type: file
        description: "Also write the trained weights"
