# The config, and the functions through which rules read the plan.

import csv
import functools
import hashlib
import os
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
    "evaluate",
]
OWN_FILES = ["peaks", "pca", "graph", "embedding"]
FILE_COLUMNS = ["matrix", "fragments", "peaks", "positions", "labels"]
PLAN_FLAGS = ["preset", "method", "domains", "seed", "label_column", "device", "adjusted"]

IMAGE = config.get("container")
REDUCES = not (config.get("pca") or config.get("embedding"))
ADJUSTED = str(config.get("adjusted")).lower() in ("true", "yes", "on")


def environment(wildcards: Any) -> str | None:
    return config.get("conda_env")


def table(name: str) -> str:
    """The user's own file, or else the one that a rule makes."""
    return config.get(name) or f"<results>/{name}.parquet"


SPOTS = table("embedding" if config.get("embedding") else "pca")
BEFORE = [] if config.get("embedding") and not config.get("pca") else table("pca")


def flags(**values: object) -> str:
    """`--name=value`, quoted, for each that has a value. An absent file is an empty list."""
    return shlex.join(
        f"--{name.replace('_', '-')}={value}"
        for name, value in values.items()
        if value not in (None, [])
    )


def optional(*names: str) -> Callable[..., str]:
    """The flags for those of a rule's named inputs that are present."""
    return lambda wildcards, input: flags(**{name: input[name] for name in names})


def results_folder() -> Path:
    return Path(str(rules.plan.output.sheet)).parent.parent


def replaced_results() -> list[Path]:
    """The files and folders that this run may write again."""
    plan = [Path(str(path)) for path in rules.plan.output]
    results = results_folder()
    names = ["labels", "domains", "annotations", "metrics"]
    names += [] if config.get("graph") else ["graph"]
    names += [] if config.get("embedding") else ["embedding", "losses"]
    folders = []
    if REDUCES:
        names += ["pca", "dropped"] + ([] if config.get("peaks") else ["peaks"])
        folders = [*results.glob("slices/*.slice"), *results.glob("counts/*.counts")]
        folders += [results / "adjusted"] if ADJUSTED else []
    return plan + [results / f"{name}.parquet" for name in names] + folders


@functools.cache
def protect(*inputs: str | None) -> None:
    """Snakemake deletes a job's outputs before it starts, even one that is an input under another spelling."""
    results = {path.resolve() for path in replaced_results()}
    for path in filter(None, inputs):
        real = Path(path).resolve()
        if results & {real, *real.parents}:
            raise WorkflowError(
                f"the run would overwrite its input {path}; move that, or choose another folder for the results"
            )


def given_sheet(wildcards: Any) -> str:
    # Snakemake takes files of which it has no record for current, whatever settings made them.
    if (results_folder() / ".sliceweave").exists():
        raise WorkflowError(
            f"`sliceweave run` wrote {results_folder()}; move that folder, or choose another for the results"
        )
    protect(*map(config.get, ["input", "settings", *OWN_FILES]))
    return config["input"]


def planned(stage: str) -> str:
    return checkpoints.plan.get().output.settings[STAGES.index(stage)]


def settings_file(stage: str) -> Callable[..., str]:
    """Every new plan rewrites this file, so its time must not count. Its text does."""

    def when_slices_are_known(wildcards: Any) -> str:
        # Snakemake takes back its decision to rerun a job only if that job itself waits for the checkpoint.
        if stage != "import-slice" and REDUCES:
            for name in slices():
                imported(name)
        return ancient(str(planned(stage)))

    return when_slices_are_known


def settings_text(stage: str) -> Callable[..., str]:
    """As a rule's parameter, it reruns the rule when that stage's settings change."""
    return lambda wildcards: Path(planned(stage)).read_text(encoding="utf-8")


def slices() -> dict[str, dict[str, str]]:
    """Each slice's row of the clean sheet, in the sheet's order."""
    sheet = checkpoints.plan.get().output.sheet
    with open(sheet, newline="", encoding="utf-8") as lines:
        rows = {row["sample"]: row for row in csv.DictReader(lines)}
    protect(*(row[column] for row in rows.values() for column in FILE_COLUMNS))
    return rows


def slice_names(wildcards: Any) -> list[str]:
    """As a rule's parameter, it reruns the rule when the slices' order changes."""
    return list(slices())


def as_rules_spell_it(path: str) -> str:
    """The plan's paths are absolute, but a host's rule matches only its own spelling."""
    for spelling in (os.path.relpath(path), os.path.normpath(path)):
        if any(maker.is_producer(spelling) for maker in workflow.rules):
            return spelling
    return path


def sheet_file(column: str) -> Callable[..., str | list[str]]:
    def of_slice(wildcards: Any) -> str | list[str]:
        path = slices()[wildcards.sample][column]
        return as_rules_spell_it(path) if path else []

    return of_slice


def imported(name: str) -> str:
    """Editing a label in an h5ad rewrites this folder, so its time must not count. Its digest does."""
    return ancient(str(checkpoints.import_slice.get(sample=name).output[0]))


def slice_digest(name: str) -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(imported(name)).glob("*.parquet")):
        with path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def own_slice(wildcards: Any) -> str:
    return imported(wildcards.sample)


def own_slice_digest(wildcards: Any) -> str:
    return slice_digest(wildcards.sample)


def peak_sources(wildcards: Any) -> list[str]:
    return [
        as_rules_spell_it(row["peaks"]) if row["peaks"] else imported(name)
        for name, row in slices().items()
    ]


def peak_source_digests(wildcards: Any) -> list[str]:
    return [slice_digest(name) for name, row in slices().items() if not row["peaks"]]


def all_counts(wildcards: Any) -> list[str]:
    return [f"<results>/counts/{name}.counts" for name in slices()]


def trains_on_counts(wildcards: Any) -> bool:
    return "method: spatialign" in settings_text("train")(wildcards)


def training_pca(wildcards: Any) -> str | list[str]:
    return [] if trains_on_counts(wildcards) else table("pca")


def training_counts(wildcards: Any) -> list[str]:
    return all_counts(wildcards) if trains_on_counts(wildcards) else []


def labelled_slices() -> dict[str, str]:
    return {
        name: as_rules_spell_it(row["labels"])
        for name, row in slices().items()
        if row["labels"]
    }


def label_files(wildcards: Any) -> list[str]:
    return list(labelled_slices().values())


def label_sources(wildcards: Any) -> list[str]:
    return [f"{name}={path}" for name, path in labelled_slices().items()]


def growing(amount: int) -> Callable[..., int]:
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt
