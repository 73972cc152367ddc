name: sliceweave_plan
description: Checks the sheet and the settings, and writes them in a clean form
input:
  - location: The sheet's absolute path, as text. It is read there, since its relative paths start at its folder
    sheet: The same file, so that Nextflow mounts it and notices edits
  - settings: The settings file, or an empty list
  - options: A map of further flags of `sliceweave plan` and their values
output:
  files: The clean sheet, steps.json and a settings file for each stage, all in a folder named plan
  versions: The program's name and version, which all its binaries share
