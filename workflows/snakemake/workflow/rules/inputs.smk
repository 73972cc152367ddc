# The rules' input functions. Each gives a list, which is empty for an absent file.

Source = Callable[[Any], list[str]] | list[str]


def files_of(source: Source, wildcards: Any) -> list[str]:
    return source(wildcards) if callable(source) else source


def result(name: str) -> Source:
    """The user's own file, or the one that a rule makes, if the run has either."""

    def files(wildcards: Any) -> list[str]:
        if name in OWN_FILES and has(name) or name not in planned("results"):
            return given(name) if name in OWN_FILES else []
        sample = getattr(wildcards, "sample", None)
        if name in CHECKPOINTS:
            # Its time must not count, only its content: see `stamp`.
            done = getattr(checkpoints, CHECKPOINTS[name]).get(sample=sample)
            return [ancient(str(done.output[0]))]
        return [RESULTS[name].format(sample=sample)]

    return files


def rules_spelling(path: str) -> str | None:
    """If a host's rule makes the file. The plan's paths are absolute, but a rule matches only its own spelling."""
    spellings = (os.path.relpath(path), os.path.normpath(path))
    is_made = lambda own: any(maker.is_producer(own) for maker in workflow.rules)
    return next(filter(is_made, spellings), None)


def cell(column: str) -> Source:
    path = lambda wildcards: slices()[wildcards.sample][column]
    return lambda own: [rules_spelling(path(own)) or path(own)] if path(own) else []


def of_plan(name: str) -> Source:
    """Every new plan rewrites the file, so its time must not count, only its content: see `stamp`."""
    path = lambda: Path(checkpoints.plan.get().output.sheet).with_name(name)
    return lambda wildcards: [ancient(str(path()))]


def first_of(*sources: Source) -> Source:
    return lambda own: next(filter(None, (files_of(one, own) for one in sources)), [])


def of_all_slices(*sources: Source) -> Source:
    of_slice = lambda name: first_of(*sources)(SimpleNamespace(sample=name))
    return lambda wildcards: [file for name in slices() for file in of_slice(name)]


def only_with(companion: Source, source: Source) -> Source:
    return lambda own: files_of(source, own) if files_of(companion, own) else []


def when(condition: str, source: Source) -> Source:
    return lambda own: (
        files_of(source, own) if condition in planned("conditions") else []
    )


def all_checkpoints(wildcards: Any) -> list[str]:
    """As plain files, so that their jobs all start at once."""
    paths = [RESULTS[name] for name in planned("results") if name in CHECKPOINTS]
    return [path.format(sample=name) for path in paths for name in slices()]


def all_results(wildcards: Any) -> list[str]:
    """It waits for the checkpoints. Otherwise Snakemake would not look for changes in the jobs after them."""
    files = lambda name: COPIES.get(name) or of_all_slices(result(name))(wildcards)
    return sorted(set(flatten(map(files, planned("results")))))
