# The config, the rules' flags, and what a job asks of a cluster.

import csv
import functools
import glob
import hashlib
import json
import re
import shlex
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from snakemake.io import IOFile, is_flagged
from snakemake.utils import validate

validate(config, "../schemas/config.schema.yaml")

IMAGE = config.get("container")


def environment(wildcards: Any) -> str | None:
    return config.get("conda_env")


def given(key: str) -> list[Any]:
    """An option's values. Several files come as a list or with commas, and a pattern's are sorted by name."""
    value = config.get(key)
    if key not in FILE_LISTS:
        return [] if value in (None, "") else [value]
    names = value.split(",") if isinstance(value, str) else value or []
    return [path for name in names for path in sorted(glob.glob(name)) or [name]]


def has(*keys: str) -> bool:
    """Whether the run has any of these options."""
    is_on = lambda key: str(config.get(key)).lower() in ("true", "yes", "on")
    return any(is_on(key) if key in SWITCHES else given(key) for key in keys)


def flags(**values: Any) -> str:
    """`--name=value`, quoted, for each that has a value, and for each item of a list."""
    return shlex.join(
        f"--{name.replace('_', '-')}={item}"
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item != ""
    )


def input_flags(but: Sequence[str] = ()) -> Callable[..., str]:
    """A flag for each of a rule's inputs, by its name."""
    others = {"settings", "began", *but}
    return lambda wildcards, input: flags(
        **{name: files for name, files in input.items() if name not in others}
    )


def megabytes(inputs: str | list[str]) -> float:
    """Once unpacked. Of a folder only tables and matrices count, since a vendor's also holds reads."""
    paths = [Path(name) for name in ([inputs] if isinstance(inputs, str) else inputs)]
    within = [file for path in paths for file in path.rglob("*")]
    counted = r"(?<!transcripts)(?<!boundaries)\.parquet$|matrix\.|by_gene|exprMat"
    paths += [file for file in within if re.search(counted, file.name)]
    size = lambda file: file.stat().st_size * (4 if file.name.endswith("gz") else 1)
    return sum(size(path) for path in paths if path.is_file()) / 1e6


def requests(minutes: int, base_mb: int, **factors: float) -> dict[str, Any]:
    """The stage's own estimate of memory, by the sizes of its inputs. Memory and time grow with each retry."""

    def load(input: Any) -> int:
        sized = (factor * megabytes(input[name]) for name, factor in factors.items())
        return int(base_mb + sum(sized))

    return {
        "mem_mb": lambda wildcards, input, attempt: (1000 + load(input)) * attempt,
        "runtime": lambda _, input, attempt: (minutes + load(input) // 200) * attempt,
    }
