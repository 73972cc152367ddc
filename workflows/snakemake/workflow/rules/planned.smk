# Reads what `sliceweave plan` wrote, and makes flags of it.


def planned(kind: str) -> list[str]:
    """The run's `steps`, its `results`, or the `conditions` that hold."""
    return json.loads(Path(checkpoints.plan.get().output.steps).read_text())[kind]


def slices() -> dict[str, dict[str, str]]:
    """Each slice's row of the clean sheet, in the sheet's order."""
    with open(checkpoints.plan.get().output.sheet, encoding="utf-8") as lines:
        return {row["sample"]: row for row in csv.DictReader(lines)}


def text_flag(flag: str, column: str) -> Callable[..., str]:
    return lambda wildcards: flags(**{flag: slices()[wildcards.sample][column]})


def named_text_flags(flag: str, column: str) -> Callable[..., str]:
    words = lambda name, row: [f"--{flag}", name, row[column]] if row[column] else []
    return lambda _: shlex.join(sum((words(*own) for own in slices().items()), []))


def named_files(column: str) -> Callable[..., str]:
    rows = lambda: [row for row in slices().values() if row[column]]
    return lambda _: shlex.join(f"{row['sample']}={row[column]}" for row in rows())


def slice_flags(flag: str, suffix: str) -> Callable[..., str]:
    """For an input that is the parent of a folder for each slice."""
    within = lambda parents: [f"{p}/{own}{suffix}" for p in parents for own in slices()]
    return lambda wildcards, input: flags(**{flag: within(input[flag])})


def output_flag(flag: str, name: str) -> Callable[..., str]:
    return lambda wildcards, output: (
        flags(**{flag: output[flag]}) if name in planned("results") else ""
    )


def show_warnings() -> None:
    logs = Path(str(rules.plan.log[0])).parent
    steps = [step.replace("_", "-") for step in planned("steps")]
    names = [f"{step}/{name}" for step in steps for name in slices()]
    paths = [logs / f"{name}.log" for name in ["plan", *names, *steps]]
    for path in filter(Path.exists, paths):
        for line in re.findall(".*: warning: .*", path.read_text(errors="replace")):
            logger.warning(line)
