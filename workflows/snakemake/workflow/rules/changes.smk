# What makes a rule run again. Snakemake goes by files' times, and by its parameters.


def plan_file(stage: str) -> str:
    return str(checkpoints.plan.get().output.settings[STAGES.index(stage)])


def settings_file(stage: str) -> Callable[..., str]:
    """Every new plan rewrites this file, so its time must not count. Its text does."""

    def when_slices_are_known(wildcards: Any) -> str:
        # Snakemake takes back its decision to rerun a job only if that job itself waits for the checkpoint.
        for name, maker in CHECKPOINTS.items():
            if stage != maker.replace("_", "-"):
                of_all_slices(result(name))(wildcards)
        return ancient(plan_file(stage))

    return when_slices_are_known


def settings_text(stage: str) -> Callable[..., str]:
    return lambda _: VERSION + Path(plan_file(stage)).read_text(encoding="utf-8")


def files_in(path: Path) -> list[Path]:
    """The vendors' pipelines keep their working files in folders named like SC_ATAC_COUNTER_CS."""
    if not path.is_dir():
        return [path] if path.exists() else []
    entries = [own for own in path.iterdir() if not re.search(r"^\.|_CS$", own.name)]
    return [file for entry in sorted(entries) for file in files_in(entry)]


def state(name: str) -> list[Any]:
    """Of an imported slice its content. Of the user's own input, every file that a stage may read for it."""
    path = Path(name)
    if is_flagged(name, "ancient"):
        digest = lambda file: hashlib.file_digest(file.open("rb"), "sha256").digest()
        return [digest(file) for file in files_in(path)]
    if name.startswith("<") or rules_spelling(name):
        return []
    beside = path.resolve().parent.iterdir() if ".mtx" in path.name else []
    beside = [
        own for own in beside if re.search("barcodes|features|genes|peaks", own.name)
    ]
    files = files_in(path) + sorted(beside)
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def stamp(source: Source) -> Callable[..., str]:
    states = lambda wildcards: [state(name) for name in files_of(source, wildcards)]
    return lambda wildcards: hashlib.sha256(
        repr(states(wildcards)).encode()
    ).hexdigest()


def touched_results(wildcards: Any) -> int:
    """Snakemake deletes a job's outputs before it starts. So if any changed since our last job, the plan checks them again."""
    results = Path(str(rules.plan.output.sheet)).parent.parent
    records = Path(str(rules.plan.benchmark)).parent
    names = {Path(path).parts[1] for path in (RESULTS | COPIES).values()} | {"plan"}
    ends = [own for name in ["plan", *RECORDS] for own in records.glob(f"{name}*")]
    times = lambda paths: [
        own.stat().st_ctime_ns for path in paths for own in files_in(path)
    ]
    latest = max(times(results / name for name in names), default=0)
    return latest if latest > max(times(ends), default=0) else 0
