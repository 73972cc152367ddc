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
    """Of an imported slice or a file of the plan, its content. Of the user's own input, every file that a stage may read for it."""
    path = Path(name)
    if is_flagged(name, "ancient"):
        digest = lambda file: hashlib.file_digest(file.open("rb"), "sha256").digest()
        return [digest(file) for file in files_in(path)]
    if name.startswith("<") or rules_spelling(name):
        return []
    beside = path.resolve().parent.iterdir() if ".mtx" in path.name else []
    beside = [
        own
        for own in beside
        if re.search(r"(barcodes|features|genes|peaks).*\.(tsv|bed|txt|csv)", own.name)
    ]
    files = files_in(path) + sorted(beside)
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def stamp(source: Source) -> Callable[..., str]:
    states = lambda wildcards: [state(name) for name in files_of(source, wildcards)]
    return lambda wildcards: hashlib.sha256(
        repr(states(wildcards)).encode()
    ).hexdigest()


def results_folder() -> Path:
    return Path(str(rules.plan.output.sheet)).parent.parent


def alarm(output: str, is_due: bool) -> str:
    """A file to have as an input. It is written anew if something is due, or if Snakemake's records are gone."""
    path = Path(".snakemake/sliceweave", hashlib.sha256(output.encode()).hexdigest())
    if is_due or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(time.time_ns()))
    return str(path)


@functools.cache
def alarms(output: str | None) -> list[str]:
    # Any other program that writes in the folder removes this file. No result is then taken for current.
    token = results_folder() / ".snakemake-began"
    due = [alarm(str(token), not token.exists())]
    token.parent.mkdir(parents=True, exist_ok=True)
    token.touch()
    # Snakemake would not make a missing checkpoint again, and would then see no change in the jobs after it.
    return due + ([alarm(output, not os.path.exists(output))] if output else [])


def began(checkpoint: str | None = None) -> Source:
    output = lambda: str(getattr(rules, checkpoint).output[0])
    return lambda wildcards: alarms(checkpoint and output().format(**wildcards))


@functools.cache
def touched_results() -> float:
    """Snakemake deletes a job's outputs before it starts. So if one has changed since it was made, the plan checks them again."""
    results, latest = results_folder(), 0.0
    patterns = [path.split(">")[1][1:] for path in (RESULTS | COPIES).values()]
    paths = [path for own in patterns for path in results.glob(own.format(sample="*"))]
    records = [*zip(paths, paths), (results / "plan", rules.plan.output.sheet)]
    for path, output in records:
        record = workflow.persistence.metadata(IOFile(str(output))) or {}
        made, parts = record.get("endtime") or 0, [path, *path.rglob("*")]
        times = [own.lstat().st_ctime for own in parts if own.exists()]
        latest = max([latest, *(own for own in times if own > made)])
    return latest
