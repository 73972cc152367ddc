name: sliceweave_enrich_terms
description: Tests gene sets for each domain's marker genes
input:
  - markers: Each domain's marker genes
  - tested: The genes that were tested
  - gene_sets: A GMT file
  - settings: The text of plan/enrich-terms.yaml, or an empty string for the defaults
output:
  terms: Each domain's gene sets
