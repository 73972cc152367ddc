# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_score_genes
description: "Estimates each gene's activity in one slice from the accessibility in and around it, as ArchR does"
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
        description: "The slice, with counts in peaks"
    - fragments:
        type: file
        description: "Its fragments, or a vendor's folder that has them. Optional: [] for none"
  - gtf:
      type: file
      description: "The genes, as GTF or GFF3"
  - settings:
      type: string
      description: "The text of plan/score-genes.yaml, or an empty string for the defaults"
output:
  gene_scores:
    - "gene-scores/${prefix}.values":
        type: directory
        description: "The folder to write"
