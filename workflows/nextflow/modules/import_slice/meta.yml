# Written by `make workflows` from src/pipeline/. Edits here are lost.
name: sliceweave_import_slice
description: "Reads one slice's counts and positions into a slice folder"
keywords: [spatial, ATAC-seq, integration]
tools:
  - sliceweave:
      description: "Integrates spatial ATAC and RNA slices: one embedding, shared domains and labels"
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "Its id names the slice"
    - subset:
        type: string
        description: "For files that hold several slices: this one's spots, by a column or by the barcodes' `suffix` or `prefix`"
    - matrix:
        type: file
        description: "Raw counts of peaks or genes: h5ad, 10x HDF5, Matrix Market, Stereo-seq GEM, CSV or TSV, or a vendor's folder. Optional: [] for none"
    - fragments:
        type: file
        description: "In place of a matrix: fragments to count in genome tiles, or a vendor's folder that has them. Optional: [] for none"
    - positions:
        type: file
        description: "A table of barcode, x and y [default: those that the matrix or the folder has]. Optional: [] for none"
  - paired_rna:
      type: boolean
      description: "The matrix is RNA of the same spots: take its genes and --rna-layer, and --subset only if it has that column"
  - settings:
      type: string
      description: "The text of plan/import-slice.yaml, or an empty string for the defaults"
output:
  slice:
    - "${parent}/${prefix}.slice":
        type: directory
        description: "The folder to write"
