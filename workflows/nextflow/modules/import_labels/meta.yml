name: sliceweave_import_labels
description: Lines up users' labels with the spots of a run
input:
  - spots: A table of the run's spots
  - samples: The names of the slices that have labels
    files: A table or an h5ad for each of them
  - subsets: A map from a slice's name to COLUMN=VALUE, for files that hold several slices
  - settings: The text of plan/import-labels.yaml, or an empty string for the defaults
output:
  labels: The labels that were given
