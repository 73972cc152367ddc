# The rules' inputs that depend on the plan.

import hashlib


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


def fragments_gtf(wildcards: Any) -> str | list[str]:
    return given("gtf") if slices()[wildcards.sample]["fragments"] else []


def with_step(step: str, present: Any, absent: Any = ()) -> Callable[..., Any]:
    """One input if the run has this step, and otherwise the other."""
    return lambda wildcards: (present if has_step(step) else absent) or []


def slice_folders(step: str, pattern: str) -> list[str]:
    """One kind of folder of every slice, in the sheet's order. A run without the step has none."""
    return [pattern.format(name) for name in slices()] if has_step(step) else []


def all_counts(wildcards: Any) -> list[str]:
    return slice_folders("counts", "<results>/counts/{}.counts")


def training_counts(wildcards: Any) -> list[str]:
    return all_counts(wildcards) if ADJUSTED or has_step("train_on_counts") else []


def model_part_flag(name: str) -> Callable[..., str]:
    return lambda wildcards, output: (
        flags(**{name: output[name]}) if has_step("export_model") else ""
    )


def all_gene_scores(wildcards: Any) -> list[str]:
    return slice_folders("gene_scores", "<results>/gene-scores/{}.values")


def gene_folders(wildcards: Any) -> list[str]:
    return slice_folders("rna", "<results>/rna/{}.slice") or all_gene_scores(wildcards)


def adjusted_flags(wildcards: Any, input: Any) -> str:
    """`train` has the slices' folders' parent as its one output."""
    return flags(
        adjusted=[
            f"{parent}/{name}.values" for parent in input.adjusted for name in slices()
        ]
    )


def before(wildcards: Any) -> str | list[str]:
    """The components, if the run has any."""
    return table("pca") if has_step("counts") else given("pca")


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


def label_subsets(wildcards: Any) -> str:
    subsets = [
        ["--subset", name, row["subset"]]
        for name, row in slices().items()
        if row["subset"]
    ]
    return shlex.join(word for words in subsets for word in words)
