name: sliceweave_tfidf_pca
description: Reduces the counts of all slices to principal components
input:
  - samples: The slices' names, in the files' order. Without them, Nextflow's cache would miss a change of order
    counts: A counts folder for each slice
  - model: A saved model whose components to use, or an empty list to fit them
  - for_model: Whether to write the projection
  - settings: The text of plan/tfidf-pca.yaml, or an empty string for the defaults
output:
  pca: The components, before integration
  dropped: The spots left out, and why
  qc: The quality of slices and components
  projection: The way from counts to components, for export-model, if it was asked for
