"""The MISAR-like slices and INSTINCT beside their peers, on two threads. Prints that table of docs/performance.md.

The peers' results are compared with ours too, so a ratio cannot come from doing less.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
import threadpoolctl
from support.inputs import misar_like, prepared, quick_run
from support.programs import CACHE, REFERENCE, THREADS, Usage, measure, print_table, run_benchmarks, stage, timed_stage
from support.runs import whole_run
from support.tables import pooled_scores, read_counts, read_embedding, write_embedding

# SnapATAC2 needs an environment of its own.
SNAPATAC2_PYTHON = os.environ.get("SNAPATAC2_PYTHON", sys.executable)
Rows = list[list[str]]
TRAINING_SLICES = [1258, 1777, 1949, 2129]


def compared(work: str, ours: Usage, peer: str, seconds: float) -> list[str]:
    ratio = f"{seconds / ours.seconds:.1f}x"
    return [work, f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", f"{peer}: {seconds:.1f} s", ratio]


def misar_run(sheet: str) -> Path:
    return quick_run(misar_like() / f"{sheet}.csv", CACHE / f"misar-like-{sheet}")


def train(scratch: Path) -> Rows:
    """The input that the baseline makes for itself: random components on square grids."""
    grids = [
        pd.DataFrame(np.transpose(np.divmod(np.arange(size), int(np.ceil(size**0.5)))), columns=["x", "y"], dtype=float)
        for size in TRAINING_SLICES
    ]
    spots = pd.concat(grid.assign(sample=str(len(grid)), barcode=grid.index.astype(str)) for grid in grids)
    values = 3 * np.random.default_rng(0).standard_normal((len(spots), 100), dtype=np.float32)
    pca, graph = write_embedding(scratch / "pca.parquet", spots, values), scratch / "graph.parquet"
    stage("build-graph", input=pca, output=graph)
    ours = timed_stage(
        "train", input=pca, graph=graph, output=scratch / "embedding.parquet", method="instinct", device="cpu"
    )
    peer = measure(sys.executable, REFERENCE / "baselines" / "instinct_torch.py", ",".join(map(str, TRAINING_SLICES)))
    return [
        compared(
            "`train`, 7,113 spots, 500 + 500 steps", ours, "INSTINCT in sparse PyTorch", float(peer.output.split()[0])
        )
    ]


def fragments(scratch: Path) -> Rows:
    source, run, rows = misar_like(), misar_run("fragments"), []
    peaks = pd.read_parquet(run / "peaks.parquet")
    peaks[["contig", "start", "end"]].to_csv(scratch / "peaks.bed", sep="\t", header=False, index=False)
    for name in pd.read_csv(source / "fragments.csv")["sample"]:
        inputs = {"slice": run / "slices" / f"{name}.slice", "fragments": source / f"{name}.fragments.tsv.gz"}
        ours = timed_stage("fragment-count", peaks=run / "peaks.parquet", output=scratch / "own.counts", **inputs)
        pd.read_csv(source / f"{name}.positions.csv").barcode.to_csv(scratch / "cells.txt", header=False, index=False)
        files = ["-f", inputs["fragments"], "-b", scratch / "peaks.bed", "-c", scratch / "cells.txt"]
        peer = measure("fragtk", "matrix", "--pic", *files, "-o", scratch / name, "-t", THREADS)
        rows.append(compared(f"`fragment-count`, slice {name}", ours, "`fragtk matrix --pic`", peer.seconds))

        own_peaks = source / f"{name}.peaks.bed"
        stage("fragment-count", peaks=own_peaks, rule="insertion", output=scratch / "own.counts", **inputs)
        differing = (read_counts(scratch / "own.counts") != anndata.read_h5ad(source / f"{name}.h5ad").X).nnz
        assert differing == 0, f"{differing} counts of cut sites differ from {name}'s matrix"
    return rows


def reduction(scratch: Path) -> Rows:
    sys.path.insert(0, str(REFERENCE / "baselines"))
    import scipy_preprocess

    run, names = misar_run("samples"), pd.read_csv(misar_like() / "samples.csv")["sample"]
    folders = [run / "counts" / f"{name}.counts" for name in names]
    ours = timed_stage("tfidf-pca", *folders, output=scratch / "pca.parquet")
    slices = [run / "slices" / f"{name}.slice" for name in names]
    calls = [timed_stage("merge-peaks", *slices, output=scratch / "peaks.parquet")]
    calls += [
        timed_stage("fragment-count", peaks=run / "peaks.parquet", slice=own, output=scratch / "c") for own in slices
    ]
    merging = Usage(sum(call.seconds for call in calls), max(call.gigabytes for call in calls), "")
    started = time.perf_counter()
    peaks, counts = scipy_preprocess.merge_peaks([anndata.read_h5ad(misar_like() / f"{name}.h5ad") for name in names])
    merged = compared("`merge-peaks` and `fragment-count` on matrices", merging, "SciPy", time.perf_counter() - started)
    with threadpoolctl.threadpool_limits(THREADS):
        started = time.perf_counter()
        theirs = scipy_preprocess.pca(scipy_preprocess.tfidf(counts))
        seconds = time.perf_counter() - started

    assert (pd.read_parquet(run / "peaks.parquet")[list(peaks)].to_numpy() == peaks.to_numpy()).all()
    assert (scipy.sparse.vstack([read_counts(folder) for folder in folders]) != (counts / 2).ceil()).nnz == 0
    own = read_embedding(scratch / "pca.parquet")
    variances = theirs.var(axis=0, dtype=float)
    gaps = -np.diff(variances, prepend=np.inf, append=variances[-1]) / np.append(variances, 1)
    separated = np.flatnonzero(np.minimum(gaps[:-1], gaps[1:]) > 0.01)
    least = min(abs(np.corrcoef(own[:, column], theirs[:, column])[0, 1]) for column in separated)
    share = own.var(axis=0, dtype=float).sum() / variances.sum()
    print(f"PCA: {share:.2%} of ARPACK's variance; {len(separated)} separated components, r >= {least:.6f}")
    assert share > 0.995 and least > 0.999
    return [merged, compared("`tfidf-pca`, 7,118 spots, 115,007 peaks", ours, "SciPy and scikit-learn", seconds)]


def paper_accuracy(name: str) -> Callable[[Path], Rows]:
    def rows(scratch: Path) -> Rows:
        folder, scores = prepared(name, preset="paper"), []
        embedding, domains, metrics = (scratch / f"{table}.parquet" for table in ("embedding", "domains", "metrics"))
        labelled = {"input": embedding, "labels": folder / "labels.parquet"}
        for seed in range(5):
            paper = {"preset": "paper", "seed": seed}
            stage("train", input=folder / "pca.parquet", graph=folder / "graph.parquet", output=embedding, **paper)
            stage("find-domains", output=domains, **labelled, **paper)
            stage("evaluate", domains=domains, output=metrics, **labelled)
            scores.append(pooled_scores(metrics).ari.item())
        print(
            f"{name}, --preset paper: ARI {np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f} over 5 seeds)"
        )
        return []

    return rows


def snapatac2(scratch: Path) -> Rows:
    """Our memory is the most of any stage, to the report."""
    sheet = misar_like() / "fragments.csv"
    ours = whole_run(sheet, scratch / "ours")
    peer = measure(SNAPATAC2_PYTHON, REFERENCE / "baselines" / "snapatac2_peer.py", sheet, scratch / "peer")
    own = Usage(ours.seconds_to_domains(), ours.stages.peak.max(), "")
    print(peer.output, f"Memory: {own.gigabytes:.2f} GB against {peer.gigabytes:.1f} GB; ARI {ours.ari:.3f}")
    print(f"To the report: {ours.seconds:.1f} s", ours.stages.round(2).to_string(), sep="\n")
    return [compared("Fragments to domains", own, "SnapATAC2, Harmony and Leiden", peer.seconds)]


BENCHMARKS: dict[str, Callable[[Path], Rows]] = {
    "fragments": fragments,
    "reduction": reduction,
    "train": train,
    "snapatac2": snapatac2,
    "paper-dlpfc": paper_accuracy("dlpfc"),
    "paper-marrow-spots": paper_accuracy("marrow-spots"),
}


if __name__ == "__main__" and (tables := run_benchmarks(__doc__, BENCHMARKS)):
    print_table(["Work", "sliceweave", "Peer", "Ratio"], [row for rows in tables for row in rows])
