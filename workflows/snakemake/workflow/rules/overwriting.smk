# Stops a run that would overwrite its inputs, or mistake another engine's results for its own.

import functools

MODEL_FILES = ["projection.safetensors", "weights.safetensors", "model.safetensors"]
INTERPRETING_TABLES = [
    "markers",
    "tested",
    "gene-markers",
    "tested-genes",
    "motifs",
    "deviations",
    "motif-enrichment",
    "terms",
    "pseudotime",
]


def results_folder() -> Path:
    return Path(str(rules.plan.output.sheet)).parent.parent


def replaced_results() -> list[Path]:
    """The files and folders that this run may write again."""
    results = results_folder()
    names = ["integrated.h5ad", "report.html"]
    tables = ["labels", "domains", "annotations", "metrics"]
    tables += [] if APPLIES else ["levels", "choice", "lineage", "umap"]
    tables += [] if config.get("graph") else ["graph"]
    tables += [] if config.get("embedding") else ["embedding"]
    tables += ["losses"] if TRAINS else []
    paths = [Path(str(path)) for path in rules.plan.output]
    if REDUCES:
        tables += ["pca", "dropped", "qc"]
        paths += [*results.glob("slices/*.slice"), *results.glob("counts/*.counts")]
    if INTERPRETS:
        names += ["peak-sets", ".model-parts", *MODEL_FILES]
        names += ["adjusted"] if ADJUSTED else []
        tables += INTERPRETING_TABLES + ([] if config.get("peaks") else ["peaks"])
        paths += [*results.glob("rna/*.slice"), *results.glob("gene-scores/*.values")]
    names += [f"{name}.parquet" for name in tables]
    return paths + [results / name for name in names]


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
    protect(*map(config.get, ["input", "settings", *REFERENCES, *OWN_FILES]), *BIM)
    return config["input"]
