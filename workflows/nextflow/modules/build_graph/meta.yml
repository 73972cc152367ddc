name: sliceweave_build_graph
description: Finds each spot's neighbours in space
input:
  - spots: A table of the run's spots
  - settings: The text of plan/build-graph.yaml, or an empty string for the defaults
output:
  graph: Each spot's neighbours in its slice
