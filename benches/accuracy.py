"""Our three methods beside uncorrected PCA and Harmony on every labelled data set, with one scorer.

Prints the table of docs/accuracy.md and draws its figure. The inputs and the peers' embeddings are cached.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from support.inputs import DATA_SETS, prepared
from support.peers import PEER_COMPONENTS, harmony
from support.programs import CACHE, ROOT, THREADS, print_table, stage
from support.tables import count_folders, pooled_scores, read_embedding, write_embedding

SCORED = "clustering,representation,batch,summary"
# spatiAlign takes most of the time, and INSTINCT most of the rest.
TRAINED = {"instinct": "INSTINCT", "spatialign": "spatiAlign", "weave": "weave"}
# Each method's name, and its colour and marker in the figure. The colours are Okabe and Ito's.
METHODS = {
    "PCA": ("#999999", "s"),
    "Harmony": ("#E69F00", "^"),
    "Harmony, neighbourhood means": ("#009E73", "v"),
    "INSTINCT": ("#CC79A7", "D"),
    "spatiAlign": ("#D55E00", "P"),
    "weave": ("#0072B2", "o"),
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


def trained(folder: Path, method: str, seed: int) -> Path:
    graph, output = (folder / f"{method}-{kind}{seed}.parquet" for kind in ("graph-", ""))
    stage("build-graph", method=method, input=folder / "pca.parquet", output=graph)
    counts, components = (count_folders(folder), []) if method == "spatialign" else ([], folder / "pca.parquet")
    stage(
        "train",
        *counts,
        method=method,
        input=components,
        graph=graph,
        output=output,
        device="cpu",
        seed=seed,
        threads=1,
    )
    return output


def score(name: str, method: str, seed: int) -> pd.DataFrame:
    """The peers are scored along with weave. Only weave's domains have the spatial prior, which is part of it."""
    folder = prepared(name)
    embeddings = {TRAINED[method]: trained(folder, method, seed)}
    if method == "weave":
        embeddings |= dict(zip(METHODS, peer_embeddings(folder, seed), strict=False))
    shared = {"graph": folder / "graph.parquet", "labels": folder / "labels.parquet", "seed": seed, "threads": 1}
    scores = []
    for row, path in embeddings.items():
        domains, metrics = path.with_suffix(".domains.parquet"), path.with_suffix(".metrics.parquet")
        stage("find-domains", input=path, output=domains, spatial_prior=[] if row == "weave" else 0, **shared)
        stage(
            "evaluate",
            input=f"{row}={path}",
            domains=domains,
            before=folder / "pca.parquet",
            output=metrics,
            groups=SCORED,
            **shared,
        )
        scores.append(pooled_scores(metrics).reset_index().assign(data=name, seed=seed))
    return pd.concat(scores)


def update_scores(names: list[str], methods: list[str], seeds: int) -> pd.DataFrame:
    """Scores these afresh, and returns them with the latest scores of the others."""
    jobs = [(name, method, seed) for seed in range(seeds) for method in methods for name in names]
    for name, _, seed in jobs:
        peer_embeddings(prepared(name), seed)
    saved = CACHE / "accuracy.parquet"
    with ThreadPoolExecutor(THREADS) as pool:
        for fresh in pool.map(lambda job: score(*job), jobs):
            scores = pd.concat([pd.read_parquet(saved), fresh] if saved.exists() else [fresh])
            scores.drop_duplicates(["data", "seed", "embedding"], keep="last").to_parquet(saved)
    return pd.read_parquet(saved)


def show_table(scores: pd.DataFrame, names: list[str]) -> None:
    means = scores.groupby(["data", "embedding"])[list(METRICS)].mean().round(3)

    def cell(name: str, method: str, metric: str) -> str:
        value = means[metric].get((name, method), np.nan)
        return f"**{value:.3f}**" if value == means[metric][name].max() else f"{value:.3f}"

    rows = [
        [
            name,
            *(
                " / ".join(cell(name, method, metric) for metric in METRICS).replace("nan / nan", "not run")
                for method in METHODS
            ),
        ]
        for name in names
    ]
    print_table(["ARI / final score", *METHODS], rows)


def draw(scores: pd.DataFrame, names: list[str]) -> None:
    figure, panels = plt.subplots(1, len(METRICS), sharey=True, figsize=(9, 9), layout="constrained")
    for panel, (metric, title) in zip(panels, METRICS.items(), strict=True):
        for place, (method, (colour, marker)) in enumerate(METHODS.items()):
            own = scores[scores.embedding == method].groupby("data")[metric].agg(["mean", "min", "max"]).reindex(names)
            reach = np.abs([own["mean"] - own["min"], own["max"] - own["mean"]])
            heights = np.arange(len(names)) + 0.13 * (place - 2.5)
            label = method if panel is panels[0] else None
            panel.errorbar(own["mean"], heights, xerr=reach, fmt=marker, color=colour, markersize=5, label=label)
        for row in range(0, len(names), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        panel.set(xlabel=f"{title} (mean and range over seeds)", ylim=(len(names) - 0.5, -0.5))
    panels[0].set_yticks(range(len(names)), names)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(ROOT / "docs" / "accuracy.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=DATA_SETS, default=DATA_SETS, help="the data sets to score afresh")
    parser.add_argument("--methods", nargs="+", choices=TRAINED, default=list(TRAINED))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    scores = update_scores(arguments.only, arguments.methods, arguments.seeds)
    names = [name for name in DATA_SETS if name in set(scores.data)]
    show_table(scores, names)
    draw(scores, names)


if __name__ == "__main__":
    main()
