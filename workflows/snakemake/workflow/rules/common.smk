# The config, and how its values become flags.

import glob
import shlex
from collections.abc import Callable
from typing import Any

from snakemake.utils import validate

validate(config, "../schemas/config.schema.yaml")

STAGES = [
    "import-slice",
    "merge-peaks",
    "fragment-count",
    "tfidf-pca",
    "import-labels",
    "build-graph",
    "train",
    "find-domains",
    "annotate",
    "export-model",
    "apply-model",
    "evaluate",
    "find-markers",
    "score-genes",
    "score-motifs",
    "enrich-terms",
    "export-peaks",
    "trace-lineage",
    "embed-umap",
    "export-h5ad",
    "write-report",
]
SETTINGS = [
    "preset",
    "method",
    "domains",
    "spatial",
    "seed",
    "label_column",
    "device",
    "adjusted",
]
# The keys that name one file. `bim` names several.
REFERENCES = ["blacklist", "gtf", "genome", "motifs", "gene_sets", "chain"]
OWN_FILES = ["model", "peaks", "pca", "graph", "embedding"]

IMAGE = config.get("container")
# A rule's outputs are fixed before there is a plan. Inputs and targets follow its steps.
REDUCES = not (config.get("pca") or config.get("embedding"))
APPLIES = bool(config.get("model"))
TRAINS = not (APPLIES or config.get("embedding"))
INTERPRETS = REDUCES and not APPLIES
ADJUSTED = str(config.get("adjusted")).lower() in ("true", "yes", "on")


def environment(wildcards: Any) -> str | None:
    return config.get("conda_env")


def given(key: str) -> str | list[str]:
    """A rule takes an empty list for an absent file."""
    return config.get(key) or []


def several_files(key: str) -> list[str]:
    """From a list, or from text with commas. A pattern's files are sorted by name."""
    names = given(key).split(",") if isinstance(given(key), str) else given(key)
    return [path for name in names for path in sorted(glob.glob(name)) or [name]]


def table(name: str) -> str:
    """The user's own file, or else the one that a rule makes."""
    return config.get(name) or f"<results>/{name}.parquet"


def model_part(name: str) -> str:
    """Only the plan knows whether a run exports a model. So a rule always has this output, which stays empty if not."""
    return f"<results>/.model-parts/{name}.safetensors"


SPOTS = table("embedding" if config.get("embedding") else "pca")
BIM = several_files("bim")


def flags(**values: object) -> str:
    """`--name=value`, quoted, for each that has a value, and for each item of a list."""
    return shlex.join(
        f"--{name.replace('_', '-')}={item}"
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item not in (None, "")
    )


def optional(*names: str) -> Callable[..., str]:
    """The flags for those of a rule's named inputs that are present."""
    return lambda wildcards, input: flags(**{name: input[name] for name in names})


def named_inputs(wildcards: Any, input: Any) -> str:
    """A flag for each of a rule's inputs, by its name. The rule passes the settings and the counts itself."""
    return flags(
        **{
            name: files
            for name, files in input.items()
            if name not in ("settings", "counts")
        }
    )
