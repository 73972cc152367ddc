# Written by `make workflows` from src/pipeline/. Edits here are lost.


include: "reduction.smk"
include: "integration.smk"
include: "interpretation.smk"
