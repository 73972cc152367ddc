# Written by `make workflows` from src/pipeline/. Edits here are lost.
# Add the channel that holds your build of the package; docs/installing.md shows how to make one.
channels:
  - conda-forge
dependencies:
  - sliceweave=0.2.0
