name: sliceweave_trace_lineage
description: Links the domains, and orders the spots
input:
  - embedding: The embedding
  - groups: The domains
  - samples: The slices' names, in the files' order
    counts: A counts folder for each slice, or an empty list
  - settings: The text of plan/trace-lineage.yaml, or an empty string for the defaults
output:
  lineage: PAGA's links between the domains
  pseudotime: CytoTRACE's order of the spots, if there are counts
