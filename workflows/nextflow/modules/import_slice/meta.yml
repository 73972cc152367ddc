name: sliceweave_import_slice
description: Reads one slice's counts and positions into a slice folder
input:
  - meta: A map whose `id` is the slice's name
    subset: COLUMN=VALUE, for a matrix that holds several slices, or an empty string
    matrix: Raw counts, or an empty list
    fragments: Fragments to count in genome tiles, or an empty list
    positions: A table of barcode, x and y, or an empty list
  - is_rna: Whether this is the slice's paired RNA, of which only the genes are read
  - settings: The text of plan/import-slice.yaml, or an empty string for the defaults
output:
  slice: The meta map and the slice folder
