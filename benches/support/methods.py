"""Each method's domains on a data set.

What takes seconds is made afresh, so it follows the binaries. The networks' embeddings and the other tools' domains
take minutes or hours, and are kept until their folder `slow` is deleted.
"""

import hashlib
from functools import cache
from pathlib import Path

import pandas as pd

from .inputs import matrix_sheet, prepared
from .peers import PEER_COMPONENTS, harmony, neighbourhood_means
from .programs import CACHE, ROOT, measure, stage
from .tables import count_folders, read_embedding, write_embedding

RESULTS = CACHE / "accuracy"
NETWORKS = ["instinct", "spatialign"]
# BANKSY's lambda is 0.8 for domains, but its authors advise 0.2 for spots as large as Visium's.
BANKSY_MIXING = {"banksy": 0.8, "banksy-0.2": 0.2}
EXTERNAL = [*BANKSY_MIXING, "cellcharter"]


def folder(name: str, kind: str) -> Path:
    path = RESULTS / name / kind
    path.mkdir(parents=True, exist_ok=True)
    return path


@cache
def components(name: str) -> Path:
    """Not those of `prepared`, which may be from older binaries."""
    output = folder(name, "quick") / "pca.parquet"
    stage("tfidf-pca", *count_folders(prepared(name)), output=output, threads=1)
    return output


@cache
def graph(name: str, method: str) -> Path:
    output = folder(name, "quick") / f"{method}-graph.parquet"
    stage("build-graph", method=method, input=components(name), output=output, threads=1)
    return output


def harmonised(name: str, seed: int) -> Path:
    """Kept for as long as the components stay the same."""
    source = components(name)
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    output = source.with_name(f"harmony-{seed}-{digest}.parquet")
    if not output.exists():
        for stale in source.parent.glob(f"harmony-{seed}-*.parquet"):
            stale.unlink()
        spots = pd.read_parquet(source)
        write_embedding(output, spots, harmony(spots, read_embedding(source), seed))
    return output


def trained(name: str, method: str, seed: int, output: Path) -> Path:
    counts, source = (count_folders(prepared(name)), []) if method == "spatialign" else ([], components(name))
    settings = {"method": method, "device": "cpu", "seed": seed, "threads": 1}
    stage("train", *counts, input=source, graph=graph(name, method), output=output, **settings)
    return output


def embedding(name: str, method: str, seed: int) -> Path:
    scratch = folder(name, "quick") / "embedding.parquet"
    if method in NETWORKS:
        kept = folder(name, "slow") / f"{method}-{seed}.parquet"
        return kept if kept.exists() else trained(name, method, seed, kept)
    if method == "weave":
        return trained(name, method, seed, scratch)
    source = components(name) if method == "pca" else harmonised(name, seed)
    spots, values = pd.read_parquet(source), read_embedding(source)[:, :PEER_COMPONENTS]
    return write_embedding(scratch, spots, neighbourhood_means(spots, values) if method == "harmony-means" else values)


def external_domains(name: str, method: str, seed: int, number: int) -> Path:
    output = folder(name, "slow") / f"{method}-{seed}.domains.parquet"
    if not output.exists():
        if method in BANKSY_MIXING:
            script, own = "run_banksy.py", f"--mixing={BANKSY_MIXING[method]}"
        else:
            script, own = "run_cellcharter.py", f"--latent={output.with_name('scvi.npy')}"
        program = ROOT / ".tools" / "peers" / "bin" / "python", ROOT / "benches" / "external" / script
        measure(*program, matrix_sheet(name), output, own, f"--domains={number}", f"--seed={seed}", threads=1)
    return output


def domains(name: str, method: str, seed: int, number: int) -> Path:
    """A table of sample, barcode and domain. Every embedding is clustered exactly as weave's is."""
    if method in EXTERNAL:
        return external_domains(name, method, seed, number)
    output = folder(name, "quick") / f"{method}-{seed}.domains.parquet"
    settings = {"graph": graph(name, "weave"), "domains": number, "seed": seed, "threads": 1}
    stage("find-domains", input=embedding(name, method, seed), output=output, **settings)
    return output
