name: sliceweave_score_motifs
description: Scores motifs in each spot and each domain
input:
  - samples: The slices' names, in the files' order
    counts: A counts folder for each slice
  - genome: The genome, as FASTA
  - motifs: Motifs in JASPAR's or MEME's format
  - groups: The domains
  - markers: Each domain's specific peaks
  - settings: The text of plan/score-motifs.yaml, or an empty string for the defaults
output:
  motifs: The motifs, by their variability
  deviations: Each spot's motif scores
  enrichment: Each domain's motifs
