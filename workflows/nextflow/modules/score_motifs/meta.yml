# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_score_motifs
description: "Finds motifs in the peaks, and scores each spot's accessibility at them as chromVAR does"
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
        description: "The slices, from fragment-count"
  - genome:
      type: file
      description: "The genome, plain or compressed"
  - motifs:
      type: file
      description: "Motifs in JASPAR's, MEME's or HOMER's format"
  - groups:
      type: file
      description: "Domains, labels or annotations, whose rows are the spots to score"
  - markers:
      type: file
      description: "The groups' specific peaks, from find-markers. Optional: [] for none"
  - write_matches:
      type: boolean
      description: "Also write each peak's GC share, motifs and background peaks"
  - settings:
      type: string
      description: "The text of plan/score-motifs.yaml, or an empty string for the defaults"
output:
  motifs:
    - "${prefix}.parquet":
        type: file
        description: "The table of motifs to write"
  deviations:
    - "deviations.parquet":
        type: file
        description: "Also write each spot's deviations and z-scores, in the order of the motif file"
  enrichment:
    - "motif-enrichment.parquet":
        type: file
        description: "Also write each group's mean z-scores, and the enrichment in its markers"
  matches:
    - "motif-matches.parquet":
        type: file
        description: "Also write each peak's GC share, motifs and background peaks"
