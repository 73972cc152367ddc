# Reads what `sliceweave plan` wrote.

import csv
import json
import os

FILE_COLUMNS = ["matrix", "fragments", "peaks", "positions", "labels", "rna"]


def has_step(step: str) -> bool:
    """Whether the run has one of the optional steps."""
    return json.loads(Path(checkpoints.plan.get().output.steps).read_text())[step]


def planned(stage: str) -> str:
    return checkpoints.plan.get().output.settings[STAGES.index(stage)]


def settings_file(stage: str) -> Callable[..., str]:
    """Every new plan rewrites this file, so its time must not count. Its text does."""

    def when_slices_are_known(wildcards: Any) -> str:
        # Snakemake takes back its decision to rerun a job only if that job itself waits for the checkpoint.
        if stage != "import-slice" and has_step("counts"):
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


def subset_flag(wildcards: Any) -> str:
    return flags(subset=slices()[wildcards.sample]["subset"])
