# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_fragment_count
description: "Counts one slice on the common peaks or genes"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "Its id names the slice"
    - slice:
        type: file
        description: "The slice, from import-slice"
    - fragments:
        type: file
        description: "Plain, gzip or BGZF, in any order; no index is needed. Or a vendor's folder that has them. Optional: [] for none"
    - gtf:
        type: file
        description: "Genes, for the TSS enrichment of --fragments. Optional: [] for none"
  - peaks:
      type: file
      description: "The common features: merge-peaks's table, or a BED file"
  - settings:
      type: string
      description: "The text of plan/fragment-count.yaml, or an empty string for the defaults"
output:
  counts:
    - "counts/${prefix}.counts":
        type: directory
        description: "The folder to write, with each spot's quality in its qc.parquet"
