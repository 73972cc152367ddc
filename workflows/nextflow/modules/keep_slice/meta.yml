name: sliceweave_keep_slice
description: Gives a slice a path that changes only when its content does
input:
  - meta: A map whose `id` is the slice's name
    tables: The files in the slice folder, since Nextflow does not cache a folder by content
output:
  slice: The meta map and a copy of the slice folder
