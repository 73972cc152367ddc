# Written by `make workflows` from src/pipeline/. Edits here are lost.
$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's config. `sliceweave plan` checks the sheet and the values of the settings.
type: object
required: [input]
additionalProperties: false
properties:
  input:
    description: "The sample sheet, with a row per slice"
    type: string
  settings:
    description: "The settings file, as for `sliceweave run --config`"
    type: [string, "null"]
  model:
    description: "The model that an earlier run left, in which to place the slices"
    type: [string, "null"]
  method:
    description: "The model to train: weave, instinct or spatialign [default: weave]"
    type: [string, number, "null"]
  domains:
    description: "The number of domains [default: that of the labels if they name every region, or else chosen from the data]"
    type: [integer, "null"]
  spatial:
    description: "false finds cell types that are intermixed, in place of regions [default: true]"
    type: [boolean, string, "null"]
  seed:
    description: "Seeds every stage that draws [default: 0]"
    type: [integer, "null"]
  label_column:
    description: "The column that holds the labels [default: label]"
    type: [string, number, "null"]
  baseline:
    description: "The condition that the others are compared with [default: the first in the sheet]"
    type: [string, number, "null"]
  device:
    description: "Where to train: auto, cpu or cuda [default: auto]"
    type: [string, number, "null"]
  min_counts:
    description: "Leave out spots with fewer counts; 0 keeps all [default: about a twentieth of the slice's median]"
    type: [integer, "null"]
  min_fragments:
    description: "Leave out spots with fewer fragments"
    type: [integer, "null"]
  min_tss_enrichment:
    description: "Leave out spots with a lower TSS enrichment. It needs fragments and a GTF"
    type: [number, "null"]
  min_share_in_peaks:
    description: "Leave out spots with a lower share of their fragments in peaks"
    type: [number, "null"]
  max_mitochondrial_share:
    description: "Leave out spots with a higher share of their fragments or counts in the mitochondrion"
    type: [number, "null"]
  trust_inputs:
    description: "Go on with a warning where the data show that an input is wrong, such as a file of another genome [default: false]"
    type: [boolean, string, "null"]
  adjusted:
    description: "Also write each slice's batch-corrected, denoised values, which are dense and large"
    type: [boolean, string, "null"]
  preset:
    description: "Start from the published settings in place of the defaults"
    type: [string, number, "null"]
  blacklist:
    description: "Regions whose peaks to leave out"
    type: [string, "null"]
  gtf:
    description: "Genes, for TSS enrichment, gene scores and their markers"
    type: [string, "null"]
  genome:
    description: "The genome, for motifs"
    type: [string, "null"]
  motifs:
    description: "Motifs, in JASPAR's, MEME's or HOMER's format"
    type: [string, "null"]
  gene_sets:
    description: "Gene sets, for the enrichment of marker genes"
    type: [string, "null"]
  chain:
    description: "Lifts the specific peaks to another genome"
    type: [string, "null"]
  bim:
    description: "SNPs, for LDSC's and SNPsea's files: paths or patterns, with commas between them"
    type: [string, array, "null"]
    items:
      type: string
  peaks:
    description: "In place of merge-peaks: a BED file or a table of features"
    type: [string, "null"]
  pca:
    description: "In place of tfidf-pca and the stages before it"
    type: [string, "null"]
  graph:
    description: "In place of build-graph"
    type: [string, "null"]
  embedding:
    description: "In place of train and the stages before it"
    type: [string, "null"]
  container:
    description: "A .sif file or an image's address, for `--sdm apptainer`"
    type: [string, number, "null"]
  conda_env:
    description: "The name or folder of an environment that has sliceweave, for `--sdm conda`"
    type: [string, number, "null"]
  pathvars:
    description: Other folders for `results`, `logs` and `benchmarks`
    type: object
