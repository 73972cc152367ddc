name: sliceweave_fragment_count
description: Counts one slice on the common peaks or genes
input:
  - meta: A map whose `id` is the slice's name
    slice: The slice folder
    fragments: A fragments file, or an empty list to carry the slice's matrix over
    gtf: Genes, for the fragments' TSS enrichment, or an empty list
  - peaks: The common peaks or genes, or a saved model
  - settings: The text of plan/fragment-count.yaml, or an empty string for the defaults
output:
  counts: The meta map and the counts folder
