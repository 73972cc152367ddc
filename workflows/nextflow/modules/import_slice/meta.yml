name: sliceweave_import_slice
description: Reads one slice's counts and positions into a slice folder
input:
  - meta: A map whose `id` is the slice's name
    matrix: Raw counts, or an empty list
    positions: A table of barcode, x and y, or an empty list
  - settings: The text of plan/import-slice.yaml, or an empty string for the defaults
output:
  slice: The meta map and the slice folder
