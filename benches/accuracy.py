"""sliceweave beside uncorrected PCA and Harmony on every labelled data set, with one clustering and one scorer.

Prints the table of docs/accuracy.md and draws its figure. The inputs and the peers' embeddings are cached.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from support.inputs import DATA_SETS, prepared
from support.peers import PEER_COMPONENTS, harmony
from support.programs import CACHE, ROOT, THREADS, print_table, stage
from support.tables import pooled_scores, read_embedding, write_embedding

SEEDS = range(3)
# Each method's name, and its colour and marker in the figure. The colours are Okabe and Ito's.
METHODS = {
    "PCA": ("#999999", "s"),
    "Harmony": ("#E69F00", "^"),
    "Harmony, neighbourhood means": ("#009E73", "v"),
    "sliceweave": ("#0072B2", "o"),
}
METRICS = {"ari": "ARI", "final_score": "Final score"}


def neighbourhood_means(spots: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The mean over each spot and its 8 nearest in its slice. Spots without a position keep their values."""
    means = values.copy()
    for rows in spots.groupby("sample").indices.values():
        positions = spots[["x", "y"]].to_numpy(float)[rows]
        if np.isfinite(positions).all():
            means[rows] = values[rows][cKDTree(positions).query(positions, 9)[1]].mean(axis=1)
    return means


def peer_embeddings(folder: Path, seed: int) -> list[Path]:
    paths = [folder / f"{name}-{seed}.parquet" for name in ("uncorrected", "harmony", "harmony-means")]
    if not paths[-1].exists():
        spots = pd.read_parquet(folder / "pca.parquet")
        components = read_embedding(folder / "pca.parquet")[:, :PEER_COMPONENTS]
        corrected = harmony(spots, components, seed)
        for path, values in zip(paths, [components, corrected, neighbourhood_means(spots, corrected)], strict=True):
            write_embedding(path, spots, values)
    return paths


def score(name: str, seed: int) -> pd.DataFrame:
    folder = prepared(name)
    ours, metrics = folder / f"sliceweave-{seed}.parquet", folder / f"metrics-{seed}.parquet"
    shared = {"graph": folder / "graph.parquet", "seed": seed, "threads": 1}
    stage("train", input=folder / "pca.parquet", output=ours, device="cpu", **shared)
    named = [f"{method}={path}" for method, path in zip(METHODS, [*peer_embeddings(folder, seed), ours], strict=True)]
    labels, before = folder / "labels.parquet", folder / "pca.parquet"
    stage("evaluate", input=named, labels=labels, before=before, output=metrics, **shared)
    return pooled_scores(metrics).reset_index().assign(data=name, seed=seed)


def update_scores(names: list[str]) -> pd.DataFrame:
    """Scores these data sets afresh, and returns them with the latest scores of the others."""
    jobs = [(name, seed) for name in names for seed in SEEDS]
    for name, seed in jobs:
        peer_embeddings(prepared(name), seed)
    started = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        fresh = list(pool.map(lambda job: score(*job), jobs))
    print(f"Training and scoring took {time.perf_counter() - started:.0f} s\n")
    saved = CACHE / "accuracy.parquet"
    scores = pd.concat(([pd.read_parquet(saved)] if saved.exists() else []) + fresh)
    scores = scores.drop_duplicates(["data", "seed", "embedding"], keep="last")
    scores.to_parquet(saved)
    return scores


def show_table(scores: pd.DataFrame, names: list[str]) -> None:
    means = scores.groupby(["data", "embedding"])[list(METRICS)].mean().round(3)

    def cell(name: str, method: str, metric: str) -> str:
        value = means[metric][name, method]
        return f"**{value:.3f}**" if value == means[metric][name].max() else f"{value:.3f}"

    rows = [
        [name, *(" / ".join(cell(name, method, metric) for metric in METRICS) for method in METHODS)] for name in names
    ]
    print_table(["ARI / final score", *METHODS], rows)


def draw(scores: pd.DataFrame, names: list[str]) -> None:
    figure, panels = plt.subplots(1, len(METRICS), sharey=True, figsize=(9, 7), layout="constrained")
    for panel, (metric, title) in zip(panels, METRICS.items(), strict=True):
        for place, (method, (colour, marker)) in enumerate(METHODS.items()):
            own = scores[scores.embedding == method].groupby("data")[metric].agg(["mean", "min", "max"]).loc[names]
            reach = np.abs([own["mean"] - own["min"], own["max"] - own["mean"]])
            heights = np.arange(len(names)) + 0.18 * (place - 1.5)
            label = method if panel is panels[0] else None
            panel.errorbar(own["mean"], heights, xerr=reach, fmt=marker, color=colour, markersize=5, label=label)
        for row in range(0, len(names), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        panel.set(xlabel=f"{title} (mean and range of {len(SEEDS)} seeds)", ylim=(len(names) - 0.5, -0.5))
    panels[0].set_yticks(range(len(names)), names)
    figure.legend(loc="outside upper center", ncols=len(METHODS), frameon=False)
    figure.savefig(ROOT / "docs" / "accuracy.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=DATA_SETS, default=DATA_SETS, help="the data sets to score afresh")
    scores = update_scores(parser.parse_args().only)
    names = [name for name in DATA_SETS if name in set(scores.data)]
    show_table(scores, names)
    draw(scores, names)


if __name__ == "__main__":
    main()
