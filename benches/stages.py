"""Each stage beside its fastest peer, on a usual and a large input. Prints that table of docs/performance.md.

Our times are whole calls. A peer's leave out Python's start, its imports and Numba's compilation. That the
results agree is mostly left to tests/python. Where the work is mostly reading and writing, the peer does those too.
A time is the best of three, or of fewer for a slow peer.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy
import scipy.sparse
from pynndescent import PyNNDescentTransformer
from scipy.spatial import KDTree
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from support.inputs import shallow_peaks
from support.peers import harmony
from support.programs import CACHE, REFERENCE, THREADS, Usage, print_table, run_benchmarks, stage, timed_stage
from support.tables import SPOT_COLUMNS, count_folders, read_counts, read_embedding, write_embedding

# Numba compiles on this many spots, before the clock starts. It is past the size where the peers turn approximate.
WARMING_SPOTS = 9000
Peers = dict[str, Callable[[], object]]
Races = Iterator[tuple[str, Usage, Peers]]


def best_call(name: str, *operands: object, **flags: object) -> Usage:
    return min((timed_stage(name, *operands, **flags) for _ in range(3)), key=lambda usage: usage.seconds)


class Descent(PyNNDescentTransformer):
    """Scanpy's own search, in the kind of matrix that Scanpy can read."""

    def fit_transform(self, points: np.ndarray) -> scipy.sparse.csr_matrix:
        return scipy.sparse.csr_matrix(super().fit_transform(points))


@dataclass
class Study:
    sheet: Path
    run: Path
    output: Path

    def table(self, name: str) -> Path:
        return self.run / f"{name}.parquet"

    @cached_property
    def matrices(self) -> list[Path]:
        return [self.sheet.parent / name for name in pd.read_csv(self.sheet).matrix]

    @cached_property
    def spots(self) -> pd.DataFrame:
        domains = pd.read_parquet(self.table("domains")).domain.astype(str).astype("category")
        return pd.read_parquet(self.table("labels")).assign(domain=domains)

    @cached_property
    def embedding(self) -> np.ndarray:
        return read_embedding(self.table("embedding"))

    @cached_property
    def counts(self) -> anndata.AnnData:
        counts = scipy.sparse.vstack([read_counts(own) for own in count_folders(self.run)], "csr", np.float32)
        return anndata.AnnData(counts, self.spots[["domain"]].rename(index=str))

    def on_scanpys_graph(self, name: str, work: Callable[[anndata.AnnData], object]) -> Peers:
        def run(search: object, spots: int | None = None) -> None:
            data = anndata.AnnData(self.embedding[:spots], self.spots[["domain"]][:spots].rename(index=str))
            scanpy.pp.neighbors(data, use_rep="X", transformer=search)
            work(data)

        searches = {"NN-descent": Descent(n_neighbors=15, n_jobs=THREADS), "exact neighbours": "sklearn"}
        run(searches["NN-descent"], WARMING_SPOTS)
        return {f"{name}, {kind}": partial(run, search) for kind, search in searches.items()}

    def timed(self, name: str, *operands: object, **flags: object) -> Usage:
        """On the run's embedding, unless there is another input."""
        return best_call(name, *operands, **{"input": self.table("embedding"), "output": self.output} | flags)


def import_slice(study: Study) -> Races:
    matrix, copy = study.matrices[0], study.output.with_suffix(".h5ad")
    ours = best_call("import-slice", sample="s", matrix=matrix, output=study.output.with_suffix(".slice"))
    yield (
        "`import-slice`, one h5ad",
        ours,
        {"anndata": lambda: anndata.read_h5ad(matrix).write_h5ad(copy, compression="lzf")},
    )


def pca(study: Study) -> Races:
    def normalised() -> scipy.sparse.csr_matrix:
        data = study.counts.copy()
        if pd.read_parquet(study.table("peaks"), columns=["contig"]).contig.notna().all():
            kept = data.X[:, data.X.getnnz(axis=0) >= 0.03 * data.n_obs]
            return (
                (scipy.sparse.diags(1e4 / kept.sum(axis=1).A1) @ kept)
                .multiply(data.n_obs / kept.sum(0))
                .log1p()
                .tocsr()
            )
        scanpy.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=5000)
        scanpy.pp.normalize_total(data, target_sum=1e4)
        return data.X[:, data.var.highly_variable.to_numpy()].log1p()

    def reduce(solver: PCA | TruncatedSVD) -> None:
        variances.append(solver.fit_transform(normalised()).var(axis=0, dtype=float).sum())

    normalised()
    variances: list[float] = []
    solvers = {
        "ARPACK": PCA(100, svd_solver="arpack"),
        "covariance": PCA(100, svd_solver="covariance_eigh"),
        "randomised SVD": TruncatedSVD(100),
    }
    peers: Peers = {f"scikit-learn, {name}": partial(reduce, solver) for name, solver in solvers.items()}
    yield "`tfidf-pca`", best_call("tfidf-pca", *count_folders(study.run), output=study.output), peers
    share = read_embedding(study.output).var(axis=0, dtype=float).sum() / max(variances)
    print(f"PCA: {share:.2%} of the best solver's variance; randomised SVD has {variances[-1] / max(variances):.2%}")
    assert share > 0.98


def graph(study: Study) -> Races:
    def link() -> None:
        spots, lists = pd.read_parquet(study.table("pca"), columns=SPOT_COLUMNS), []
        for rows in spots.groupby("sample", sort=False).indices.values():
            tree = KDTree(spots[["x", "y"]].to_numpy()[rows])
            pitch = np.median(tree.query(tree.data, 4, workers=THREADS)[0][:, 3])
            lists.extend(tree.query_ball_point(tree.data, 1.57 * pitch, workers=THREADS))
        spots.assign(neighbours=lists).to_parquet(study.output)

    yield "`build-graph`", study.timed("build-graph", input=study.table("pca")), {"SciPy's k-d tree": link}


def train(study: Study) -> Races:
    components = read_embedding(study.table("pca"))
    ours = study.timed("train", input=study.table("pca"), graph=study.table("graph"))
    yield "`train`", ours, {"harmonypy": lambda: harmony(study.spots, components, seed=0)}


def domains(study: Study) -> Races:
    count = study.spots.label.nunique()
    mixture = GaussianMixture(count, covariance_type="tied", n_init=10, random_state=0)
    ours = study.timed("find-domains", graph=study.table("graph"), domains=count)
    yield "`find-domains`", ours, {"scikit-learn's mixture, without a prior": lambda: mixture.fit(study.embedding)}

    peers = study.on_scanpys_graph("Scanpy with igraph", partial(scanpy.tl.leiden, flavor="igraph", n_iterations=2))
    ours = study.timed("find-domains", clustering="leiden")
    yield "`find-domains`, Leiden", ours, peers


def embedding_and_domains(study: Study) -> Races:
    count, components = study.spots.label.nunique(), read_embedding(study.table("pca"))
    mixture = GaussianMixture(count, covariance_type="tied", n_init=10, random_state=0)
    trained = study.timed("train", input=study.table("pca"), graph=study.table("graph"))
    clustered = study.timed("find-domains", graph=study.table("graph"), domains=count)
    ours = replace(trained, seconds=trained.seconds + clustered.seconds)
    peer = "harmonypy and scikit-learn's mixture"
    yield "`train` and `find-domains`", ours, {peer: lambda: mixture.fit(harmony(study.spots, components, seed=0))}


def annotate(study: Study) -> Races:
    known = (study.spots["sample"] == study.spots["sample"][0]) & study.spots.label.notna()
    study.spots.assign(label=study.spots.label.where(known)).to_parquet(study.output.with_name("known.parquet"))
    ours = study.timed("annotate", labels=study.output.with_name("known.parquet"))
    votes = []

    def vote(algorithm: str) -> None:
        voters = KNeighborsClassifier(20, algorithm=algorithm, n_jobs=THREADS)
        votes.append(voters.fit(study.embedding[known], study.spots.label[known]).predict(study.embedding[~known]))

    peers: Peers = {
        "scikit-learn, brute force": lambda: vote("brute"),
        "scikit-learn, k-d tree": lambda: vote("kd_tree"),
    }
    yield "`annotate` from one slice", ours, peers
    assert adjusted_rand_score(pd.read_parquet(study.output).predicted[~known], votes[0]) > 0.99


def evaluate(study: Study) -> Races:
    """Both sides get the labelled spots, and find their own neighbours."""
    from support import reference_scores

    spots = study.spots.dropna(subset="label")
    points, before = study.embedding[spots.index], read_embedding(study.table("pca"))[spots.index]
    files = {name: study.output.with_name(f"{name}.parquet") for name in ("input", "before", "labels")}
    write_embedding(files["input"], spots, points)
    write_embedding(files["before"], spots, before)
    spots.to_parquet(files["labels"], index=False)

    def score() -> None:
        reference_scores.scib(points, spots.label.to_numpy(str), spots["sample"].to_numpy(str))
        reference_scores.batch_pcr(points, before, spots["sample"].to_numpy(str))

    # JAX compiles for each shape. Beside the work on a large study that counts for little.
    if len(spots) < 20_000:
        score()
    ours = study.timed("evaluate", groups="representation,batch,mixing", **files)
    yield "`evaluate`, the groups with the peer's 7 scores", ours, {"scib-metrics": score}


def markers(study: Study) -> Races:
    def rank(data: anndata.AnnData) -> None:
        scanpy.pp.normalize_total(data, target_sum=1e4)
        scanpy.pp.log1p(data)
        scanpy.tl.rank_genes_groups(data, "domain", method="wilcoxon")

    rank(study.counts[::10, ::10].copy())
    ours = best_call("find-markers", *count_folders(study.run), groups=study.table("domains"), output=study.output)
    yield "`find-markers`", ours, {"Scanpy": lambda: rank(study.counts.copy())}


def lineage(study: Study) -> Races:
    peers = study.on_scanpys_graph("Scanpy", partial(scanpy.tl.paga, groups="domain"))
    ours = study.timed("trace-lineage", groups=study.table("domains"))
    yield "`trace-lineage`, PAGA", ours, peers


def umap(study: Study) -> Races:
    from umap import UMAP

    UMAP(min_dist=0.5, n_jobs=THREADS).fit(study.embedding[:WARMING_SPOTS])
    peer, ours = UMAP(min_dist=0.5, n_jobs=THREADS), study.timed("embed-umap")
    yield "`embed-umap`", ours, {"umap-learn, unseeded": lambda: peer.fit(study.embedding)}
    rows = np.random.default_rng(0).choice(len(study.spots), 5000, replace=False)
    layouts = pd.read_parquet(study.output)[["umap_1", "umap_2"]].to_numpy(), peer.embedding_
    own, theirs = (trustworthiness(study.embedding[rows], layout[rows], n_neighbors=15) for layout in layouts)
    print(f"UMAP's trustworthiness on 5,000 spots: {own:.4f} against umap-learn's {theirs:.4f}")
    assert own > theirs - 0.01


def export(study: Study) -> Races:
    output = study.output.with_suffix(".h5ad")

    def stack() -> None:
        data = anndata.concat([anndata.read_h5ad(path) for path in study.matrices], label="sample", index_unique="_")
        data.obsm["X_sliceweave"] = read_embedding(study.table("embedding"))
        data.write_h5ad(output)

    output.unlink(missing_ok=True)
    yield "`export-h5ad`", study.timed("export-h5ad", *count_folders(study.run), output=output), {"anndata": stack}


def seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def on_both_inputs(races: Callable[[Study], Races], studies: dict[str, Path]) -> Callable[[Path], list[list[str]]]:
    def run(scratch: Path) -> list[list[str]]:
        rows: dict[str, list[str]] = {}
        for name, sheet in studies.items():
            stage("sliceweave", "run", input=sheet, outdir=CACHE / f"{name}-run")
            for work, ours, peers in races(Study(sheet, CACHE / f"{name}-run", scratch / "output.parquet")):
                best, peer = min((seconds(work), peer) for peer, work in peers.items())
                cells = [f"{ours.seconds:.2f} s", f"{peer}: {best:.2f} s", f"{best / ours.seconds:.1f}x"]
                rows.setdefault(work, [work]).extend(cells)
                print(name, work, *cells, sep="; ", flush=True)
        return list(rows.values())

    return run


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    inputs = {"usual": REFERENCE / "data" / "dlpfc" / "samples.csv", "large": shallow_peaks(100_000)}
    every = [
        import_slice,
        pca,
        graph,
        train,
        domains,
        embedding_and_domains,
        annotate,
        evaluate,
        markers,
        lineage,
        umap,
        export,
    ]
    tables = run_benchmarks(__doc__, {races.__name__: on_both_inputs(races, inputs) for races in every})
    header = ["Stage", "Usual", "Fastest peer", "Ratio", "Large", "Fastest peer", "Ratio"]
    print_table(header, [row for rows in tables for row in rows])
