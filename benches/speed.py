"""Each stage beside its peer, on two threads and in one run. Prints the tables of docs/performance.md.

The peers' results are compared with ours too, so a ratio cannot come from doing less.
"""

import shutil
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
from support.tables import count_folders, pooled_scores, read_counts, read_embedding, write_embedding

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
    peaks, counts = scipy_preprocess.merge_peaks([anndata.read_h5ad(misar_like() / f"{name}.h5ad") for name in names])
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
    return [compared("`tfidf-pca`, 7,118 spots, 115,007 peaks", ours, "SciPy and scikit-learn", seconds)]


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


def evaluate(scratch: Path) -> Rows:
    """Both sides get the labelled spots and their first 30 components, and find their own exact neighbours."""
    from support import reference_scores

    spots = pd.read_parquet(prepared("dlpfc") / "labels.parquet").dropna(subset="label")
    before = read_embedding(prepared("dlpfc") / "pca.parquet")[spots.index]
    points, labels, slices = before[:, :30], spots.label.to_numpy(str), spots["sample"].to_numpy(str)
    spots.to_parquet(scratch / "labels.parquet", index=False)
    files = {"input": write_embedding(scratch / "e.parquet", spots, points), "labels": scratch / "labels.parquet"}
    files |= {"before": write_embedding(scratch / "before.parquet", spots, before), "output": scratch / "m.parquet"}
    every, shared = (
        timed_stage("evaluate", **files),
        timed_stage("evaluate", groups="representation,batch,mixing", **files),
    )
    rows = [["`evaluate`, DLPFC, every score", f"{every.seconds:.1f} s, {every.gigabytes:.2f} GB", "", ""]]
    for state in ("first call", "once JAX has compiled"):
        started = time.perf_counter()
        reference_scores.scib(points, labels, slices)
        reference_scores.batch_pcr(points, before, slices)
        seconds = time.perf_counter() - started
        rows.append(
            compared("`evaluate`, the groups with scib-metrics's 7 scores", shared, f"scib-metrics, {state}", seconds)
        )
    return rows


def evaluate_at_scale(scratch: Path) -> Rows:
    folder = CACHE / "half-million"
    if not (folder / "metrics.parquet").exists():
        stage("simulate-slices", scenario=6, spots=166_000, slices=4, features=2000, depth=150, outdir=scratch)
        (folder / "settings.yaml").parent.mkdir(exist_ok=True)
        (folder / "settings.yaml").write_text("{tfidf-pca: {components: 30}}")
        stage("sliceweave", "run", input=scratch / "samples.csv", outdir=folder, config=folder / "settings.yaml")
        shutil.rmtree(folder / "slices")
    tables = {name: folder / f"{name}.parquet" for name in ("labels", "graph")}
    pca = folder / "pca.parquet"
    ours = timed_stage("evaluate", input=pca, before=pca, output=scratch / "metrics.parquet", **tables)
    spots = len(pd.read_parquet(tables["labels"], columns=["label"]))
    return [[f"`evaluate`, {spots:,} simulated spots", f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", "", ""]]


def markers(scratch: Path) -> Rows:
    import scanpy

    run = prepared("dlpfc")
    files = {"groups": run / "domains.parquet", "output": scratch / "markers.parquet"}
    ours = timed_stage("find-markers", *count_folders(run), preset="paper", **files)
    data = anndata.AnnData(scipy.sparse.vstack([read_counts(own) for own in count_folders(run)], "csr", np.float32))
    data.obs["domain"] = pd.Categorical(pd.read_parquet(run / "domains.parquet").domain.astype(str))
    rows = []
    for state in ("first call", "once Numba has compiled"):
        own, started = data.copy(), time.perf_counter()
        scanpy.pp.normalize_total(own, target_sum=1e4)
        scanpy.pp.log1p(own)
        scanpy.tl.rank_genes_groups(own, "domain", method="wilcoxon")
        rows.append(compared("`find-markers`, DLPFC", ours, f"Scanpy, {state}", time.perf_counter() - started))
    return rows


def umap(scratch: Path) -> Rows:
    from sklearn.manifold import trustworthiness
    from umap import UMAP

    spots = pd.read_parquet(prepared("dlpfc") / "pca.parquet")
    points, output = np.stack(spots.embedding)[:, :30], scratch / "umap.parquet"
    ours, rows = (
        timed_stage("embed-umap", input=write_embedding(scratch / "e.parquet", spots, points), output=output),
        [],
    )
    for state, seed in (("seeded, first call", 0), ("seeded, compiled", 0), ("unseeded, compiled", None)):
        started = time.perf_counter()
        theirs = UMAP(min_dist=0.5, random_state=seed, n_jobs=1 if seed == 0 else THREADS).fit_transform(points)
        rows.append(compared("`embed-umap`, DLPFC", ours, f"umap-learn, {state}", time.perf_counter() - started))
    own = pd.read_parquet(output)[["umap_1", "umap_2"]].to_numpy()
    scores = [trustworthiness(points[::3], layout[::3], n_neighbors=15) for layout in (own, theirs)]
    print(f"UMAP's trustworthiness on every third spot: {scores[0]:.4f} against umap-learn's {scores[1]:.4f}")
    assert scores[0] > scores[1] - 0.01
    return rows


BENCHMARKS: dict[str, Callable[[Path], Rows]] = {
    "fragments": fragments,
    "reduction": reduction,
    "train": train,
    "evaluate": evaluate,
    "evaluate-at-scale": evaluate_at_scale,
    "markers": markers,
    "umap": umap,
    "paper-dlpfc": paper_accuracy("dlpfc"),
    "paper-marrow-spots": paper_accuracy("marrow-spots"),
}


if __name__ == "__main__" and (tables := run_benchmarks(__doc__, BENCHMARKS)):
    print_table(["Work", "sliceweave", "Peer", "Ratio"], [row for rows in tables for row in rows])
