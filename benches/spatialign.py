"""spatiAlign beside its authors' package, and beside Harmony on large simulated slices.

Prints the figures of docs/spatialign.md. The authors' package needs an environment of its own: see that page.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from support.inputs import prepared
from support.peers import harmony
from support.programs import REFERENCE, Usage, measure, run_benchmarks, stage, timed_stage
from support.tables import count_folders, pooled_scores, read_embedding, write_embedding

PEER_PYTHON = os.environ.get("SPATIALIGN_PYTHON", sys.executable)


def train(run: Path, scratch: Path, **flags: object) -> Usage:
    graph = scratch / "graph.parquet"
    stage("build-graph", method="spatialign", input=run / "pca.parquet", output=graph)
    files = {"graph": graph, "output": scratch / "embedding.parquet"}
    return timed_stage("train", *count_folders(run), method="spatialign", device="cpu", **files, **flags)


def ari(run: Path, embedding: Path, **flags: object) -> float:
    metrics = embedding.with_name("scores.parquet")
    stage("evaluate", input=embedding, labels=run / "labels.parquet", groups="clustering", output=metrics, **flags)
    return float(pooled_scores(metrics).ari.item())


def ilisi(embedding: Path) -> float:
    """The mean of (LISI - 1) / (slices - 1) over each spot's 50 nearest others, equally weighted."""
    points, (slices, names) = read_embedding(embedding), pd.factorize(pd.read_parquet(embedding)["sample"])
    nearest = np.concatenate(
        [
            np.argpartition((points**2).sum(1) - 2 * block @ points.T, 51)[:, :51]
            for block in np.array_split(points, len(points) // 500)
        ]
    )
    shares = (np.eye(len(names))[slices[nearest]].sum(axis=1) - np.eye(len(names))[slices]) / 50
    return float(((1 / (shares**2).sum(axis=1) - 1) / (len(names) - 1)).mean())


def seconds_in(pattern: str, usage: Usage) -> float:
    return float(re.findall(pattern + r" ([0-9.]+) s", usage.output)[0])


def speed(scratch: Path) -> None:
    slices, epochs = sorted((REFERENCE / "data" / "dlpfc").glob("*.h5ad")), 3
    peer = measure(PEER_PYTHON, REFERENCE / "baselines" / "spatialign_peer.py", epochs, scratch / "peer.npy", *slices)
    ours = train(prepared("dlpfc"), scratch, preset="paper", epochs=4 * epochs)
    theirs, own = seconds_in("training:", peer) / epochs, seconds_in("steps took", ours) / (4 * epochs)
    print(f"An exact epoch of dlpfc: {own:.2f} s against {theirs:.1f} s ({theirs / own:.1f}x)")
    print(f"Memory: {ours.gigabytes:.2f} GB against {peer.gigabytes:.1f} GB ({peer.gigabytes / ours.gigabytes:.1f}x)")


def paper(scratch: Path) -> None:
    for seed in range(3):
        usage, embedding = train(prepared("dlpfc"), scratch, preset="paper", seed=seed), scratch / "embedding.parquet"
        score = ari(prepared("dlpfc"), embedding, preset="paper", seed=seed)
        print(f"dlpfc, paper preset, seed {seed}: ARI {score:.3f}, iLISI {ilisi(embedding):.3f}, {usage.seconds:.0f} s")


def sampling(scratch: Path) -> None:
    for name, spots in (("marrow-spots", 0), ("marrow-spots", 3000), ("dlpfc", 0), ("dlpfc", 4000)):
        scores = []
        for seed in range(3):
            train(prepared(name), scratch, spots_per_step=spots, seed=seed)
            scores.append(ari(prepared(name), scratch / "embedding.parquet", seed=seed))
        print(f"{name}, {spots or 'all'} spots an epoch: ARI {np.mean(scores):.3f} ({np.round(scores, 3)})")


def at_scale(**shape: object) -> Callable[[Path], None]:
    def run(scratch: Path) -> None:
        stage("simulate-slices", modality="genes", outdir=scratch / "data", **shape)
        flags = {"input": scratch / "data" / "samples.csv", "outdir": scratch, "method": "spatialign"}
        usage = timed_stage("sliceweave", "run", **flags)
        shutil.rmtree(scratch / "data")
        spots = pd.read_parquet(scratch / "labels.parquet")
        corrected = harmony(spots, read_embedding(scratch / "pca.parquet"), seed=0)
        theirs = ari(scratch, write_embedding(scratch / "harmony.parquet", spots, corrected))
        own = ari(scratch, scratch / "embedding.parquet")
        print(f"{shape}: {usage.seconds:.0f} s, {usage.gigabytes:.2f} GB, ARI {own:.3f} against Harmony's {theirs:.3f}")
        print((scratch / "timings.tsv").read_text())

    return run


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "speed": speed,
    "paper": paper,
    "sampling": sampling,
    "largest": at_scale(spots=17_500, slices=6, features=22_900, depth=1500),
    "bins": at_scale(spots=101_000, slices=3, features=6900, depth=500),
}


if __name__ == "__main__":
    run_benchmarks(__doc__, BENCHMARKS)
