"""Our three methods beside PCA, Harmony, BANKSY and CellCharter on every labelled data set, by pooled ARI.

Prints the table of docs/accuracy.md. Scores that are not renewed are the latest in the cache.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from support.inputs import DATA_SETS, REGIONS, true_labels
from support.methods import EXTERNAL, RESULTS, domains, folder
from support.programs import THREADS, print_table

# Each method's name, and its colour and marker in the figure. The colours are Okabe and Ito's.
METHODS = {
    "pca": ("PCA", "#999999", "s"),
    "harmony": ("Harmony", "#E69F00", "^"),
    "harmony-means": ("Harmony, neighbourhood means", "#009E73", "v"),
    "banksy": ("BANKSY", "#56B4E9", "<"),
    "banksy-0.2": ("BANKSY, lambda 0.2", "#56B4E9", ">"),
    "cellcharter": ("CellCharter", "#000000", "X"),
    "instinct": ("INSTINCT", "#CC79A7", "D"),
    "spatialign": ("spatiAlign", "#D55E00", "P"),
    "weave": ("weave", "#0072B2", "o"),
}


def pooled_ari(labels: pd.DataFrame, found: Path) -> float:
    """Every method is scored on the same spots: those that it drops count as one more domain."""
    spots = labels.merge(pd.read_parquet(found).astype(str), "left", on=["sample", "barcode"], validate="1:1")
    return float(adjusted_rand_score(spots.label, spots.domain.fillna("dropped")))


def renew(name: str, methods: list[str], seed: int) -> None:
    """A file per score, so that a run of the slow methods can go on beside runs of the quick ones."""
    labels = true_labels(name)
    for method in methods:
        if method not in EXTERNAL or name in REGIONS:
            ari = pooled_ari(labels, domains(name, method, seed, labels.label.nunique()))
            (folder(name, "ari") / f"{method}-{seed}.txt").write_text(f"{ari}\n")
            print(f"{name}, {method}, seed {seed}: {ari:.3f}", file=sys.stderr, flush=True)


def latest_scores(seeds: int) -> pd.DataFrame:
    rows = [
        (name, method, float(path.read_text()))
        for name in DATA_SETS
        for method in METHODS
        for seed in range(seeds)
        if (path := RESULTS / name / "ari" / f"{method}-{seed}.txt").exists()
    ]
    return pd.DataFrame(rows, columns=["data", "method", "ari"])


def table_row(title: str, means: pd.Series, counts: pd.Series, seeds: int) -> list[str]:
    """The best is bold, and a mean of fewer seeds than were asked for says so."""
    cells = [title]
    for mean, count in zip(means.round(3), counts, strict=True):
        figure = f"**{mean:.3f}**" if mean == means.round(3).max() else f"{mean:.3f}"
        note = f" ({count:.0f} of {seeds} seeds)" if count < seeds else ""
        cells.append("not run" if np.isnan(mean) else figure + note)
    return cells


def show_table(scores: pd.DataFrame, seeds: int) -> None:
    means, counts = (
        scores.pivot_table("ari", "data", "method", summary).reindex(index=DATA_SETS, columns=list(METHODS))
        for summary in ("mean", "count")
    )
    rows = [table_row(name, means.loc[name], counts.loc[name], seeds) for name in DATA_SETS]
    overall = means.loc[REGIONS].mean(skipna=False)
    rows.insert(len(REGIONS), table_row("mean of the above", overall, counts.loc[REGIONS].min(), seeds))
    print_table(["Pooled ARI", *(title for title, _, _ in METHODS.values())], rows)


def draw(scores: pd.DataFrame, path: Path) -> None:
    names = list(scores.data.unique())
    figure, panel = plt.subplots(figsize=(8, 1.5 + 0.55 * len(names)), layout="constrained")
    for place, (method, (title, colour, marker)) in enumerate(METHODS.items()):
        own = scores[scores.method == method].groupby("data").ari.agg(["mean", "min", "max"]).reindex(names)
        reach = np.abs([own["mean"] - own["min"], own["max"] - own["mean"]])
        heights = np.arange(len(names)) + 0.8 * ((place + 0.5) / len(METHODS) - 0.5)
        panel.errorbar(own["mean"], heights, xerr=reach, fmt=marker, color=colour, markersize=5, label=title)
    for row in range(0, len(names), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    panel.set(xlabel="Pooled ARI (mean and range over seeds)", ylim=(len(names) - 0.5, -0.5))
    panel.set_yticks(range(len(names)), names)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=DATA_SETS, default=DATA_SETS, help="the data sets to score afresh")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS), help="the methods, likewise")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=THREADS, help="data sets at a time, each with one thread")
    parser.add_argument("--figure", type=Path, help="also draw the scores, with their range over the seeds")
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for seed in range(arguments.seeds):
            list(pool.map(partial(renew, methods=arguments.methods, seed=seed), arguments.only))
    scores = latest_scores(arguments.seeds)
    if scores.empty:
        parser.error("nothing has been scored yet")
    show_table(scores, arguments.seeds)
    if arguments.figure:
        draw(scores, arguments.figure)


if __name__ == "__main__":
    main()
