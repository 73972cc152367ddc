# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_check_references
description: "Tests that the reference files fit the slices, before any time is spent on training"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - counts_names:
        type: list
        description: "A name for each, in their order"
    - counts:
        type: file
        description: "The slices, from fragment-count. The first stands for all"
  - - rna_names:
        type: list
        description: "A name for each, in their order"
    - rna:
        type: file
        description: "A slice's paired RNA, whose genes the gene sets must have. Give it once per slice"
  - blacklist:
      type: file
      description: "Regions to leave out. Optional: [] for none"
  - gtf:
      type: file
      description: "Genes. Optional: [] for none"
  - genome:
      type: file
      description: "The genome. Optional: [] for none"
  - motifs:
      type: file
      description: "Motifs. Optional: [] for none"
  - gene_sets:
      type: file
      description: "Gene sets. Optional: [] for none"
  - chain:
      type: file
      description: "A chain from the peaks' genome to another. Optional: [] for none"
  - - bim_names:
        type: list
        description: "A name for each, in their order"
    - bim:
        type: file
        description: "SNPs, on the genome that the peaks end on"
  - settings:
      type: string
      description: "The text of plan/check-references.yaml, or an empty string for the defaults"
output:
  references:
    - "${prefix}.parquet":
        type: file
        description: "The table to write, with a row for each doubt"
