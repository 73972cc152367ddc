$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's config. `sliceweave plan` checks the sheet and the values of the settings.
type: object
required: [input]
additionalProperties: false
properties:
  input:
    description: The sample sheet, with a row per slice
    type: string
  settings:
    description: The settings file, as for `sliceweave run --config`
    type: [string, "null"]
  model:
    description: An earlier run's model, in which to place the slices, as for `sliceweave apply`
    type: [string, "null"]

  preset:
    description: "`paper` starts from the published settings"
    type: [string, "null"]
  method:
    description: "The model to train: weave, instinct or spatialign"
    type: [string, "null"]
  domains:
    description: The number of domains
    type: [integer, "null"]
  spatial:
    description: false finds cell types that are intermixed, in place of regions
    type: [boolean, string, "null"]
  seed:
    description: Seeds every stage that draws
    type: [integer, "null"]
  label_column:
    description: The column that holds the labels
    type: [string, number, "null"]
  device:
    description: "Where to train: auto, cpu or cuda"
    type: [string, "null"]
  adjusted:
    description: "With weave or spatialign: also write each slice's adjusted values"
    type: [boolean, string, "null"]

  blacklist:
    description: Regions whose peaks to leave out
    type: [string, "null"]
  gtf:
    description: Genes, for TSS enrichment, gene scores and their markers
    type: [string, "null"]
  genome:
    description: The genome, for motifs
    type: [string, "null"]
  motifs:
    description: Motifs, in JASPAR's or MEME's format
    type: [string, "null"]
  gene_sets:
    description: Gene sets, for the enrichment of marker genes
    type: [string, "null"]
  chain:
    description: Lifts the specific peaks to another genome
    type: [string, "null"]
  bim:
    description: "SNPs, for LDSC's and SNPsea's files: paths or patterns, with commas between them or in a list"
    type: [string, array, "null"]
    items:
      type: string

  peaks:
    description: Your own file in place of merge-peaks
    type: [string, "null"]
  pca:
    description: Your own file in place of tfidf-pca and the stages before it
    type: [string, "null"]
  graph:
    description: Your own file in place of build-graph
    type: [string, "null"]
  embedding:
    description: Your own file in place of train and the stages before it
    type: [string, "null"]

  container:
    description: A .sif file or an image's address, for `--sdm apptainer`
    type: [string, "null"]
  conda_env:
    description: The name or folder of an environment that has sliceweave, for `--sdm conda`
    type: [string, "null"]
  pathvars:
    description: Other folders for `results`, `logs` and `benchmarks`
    type: object
