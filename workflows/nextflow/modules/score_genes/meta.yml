name: sliceweave_score_genes
description: Scores each gene's accessibility in one slice
input:
  - meta: A map whose `id` is the slice's name
    counts: The counts folder
    fragments: A fragments file, or an empty list
  - gtf: The genes
  - settings: The text of plan/score-genes.yaml, or an empty string for the defaults
output:
  gene_scores: The meta map and the folder of scores
