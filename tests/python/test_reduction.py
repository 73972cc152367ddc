"""`tfidf-pca` against plain formulas, Scanpy and scikit-learn."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse
from sklearn.decomposition import PCA
from support.programs import REFERENCE, stage
from support.tables import read_counts, read_embedding, read_graph

WEIGHTINGS = {
    "signac": lambda x: np.log1p(1e4 * x / x.sum(1, keepdims=True) * len(x) / x.sum(0)),
    "log-idf": lambda x: x / x.sum(1, keepdims=True) * np.log1p(len(x) / x.sum(0)),
    "unit-length": lambda x: (w := x * np.log(len(x) / (x > 0).sum(0))) / np.linalg.norm(w, axis=1, keepdims=True),
    "log-only": lambda x: np.log1p(1e4 * x / x.sum(1, keepdims=True)),
}


def shared(features):
    return pd.read_parquet(features).query("shared")


def stacked(folder):
    """The folders, and their counts of the shared features."""
    names = pd.read_csv(folder / "plan" / "samples.csv", dtype=str)["sample"]
    folders = [folder / "counts" / f"{name}.counts" for name in names]
    counts = scipy.sparse.vstack([read_counts(own) for own in folders]).astype(float)
    return folders, counts[:, shared(folder / "peaks.parquet").index]


def assert_same_components(path, values):
    ours, theirs = read_embedding(path), PCA(100, svd_solver="covariance_eigh").fit_transform(values)
    assert ours.var(0, dtype=float).sum() == pytest.approx(theirs.var(0).sum(), rel=5e-3)
    assert np.abs(ours[:, :3]) == pytest.approx(np.abs(theirs[:, :3]), abs=2e-3 * np.abs(theirs).max())


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_filter_and_tfidf(results, tmp_path, weighting):
    folders, counts = stacked(results("scenario-6"))
    stage("tfidf-pca", *folders, output=tmp_path / "pca.parquet", preset="paper", weighting=weighting)
    kept = counts[:, counts.getnnz(0) >= int(0.03 * counts.shape[0])].toarray()
    assert_same_components(tmp_path / "pca.parquet", WEIGHTINGS[weighting](kept[kept.any(1)]))


@pytest.mark.parametrize("method", ["instinct", "weave"])
def test_genes_as_scanpy_selects_and_normalises_them(results, tmp_path, method):
    folders, counts = stacked(results("her2st"))
    outputs = {"output": tmp_path / "pca.parquet", "loadings": tmp_path / "loadings.parquet"}
    stage("tfidf-pca", *folders, variable_genes=2000, method=method, **outputs)
    data = anndata.AnnData(counts, var=shared(folders[0] / "features.parquet").set_index("id")[[]])
    scanpy.pp.filter_genes(data, min_cells=1)
    scanpy.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=2000)
    scanpy.pp.normalize_total(data, target_sum=1e4 if method == "instinct" else None)
    scanpy.pp.log1p(data)
    loadings = pd.read_parquet(outputs["loadings"])
    assert data.var.highly_variable[loadings.id].mean() > 0.98
    values = data[:, loadings.id].X.toarray()
    projected = (values - loadings["mean"].to_numpy()) @ np.stack(loadings.loadings)
    assert projected == pytest.approx(read_embedding(outputs["output"]), abs=2e-3)
    if method == "weave":
        scaled = values / np.sqrt(values.var(0) + np.median(values.var(0)) / 4)
        values = scaled * np.sqrt(values.var(0).sum() / scaled.var(0).sum())
    assert_same_components(outputs["output"], values)


def test_merged_and_halved_counts_are_the_baselines(results, monkeypatch):
    folder = results("marrow-spots")
    monkeypatch.syspath_prepend(REFERENCE / "baselines")
    import scipy_preprocess

    slices = [anndata.read_h5ad(path) for path in pd.read_csv(folder / "plan" / "samples.csv").matrix]
    peaks, counts = scipy_preprocess.merge_peaks(slices)
    assert (shared(folder / "peaks.parquet")[list(peaks)].to_numpy() == peaks.to_numpy()).all()
    assert (stacked(folder)[1] != (counts / 2).ceil()).nnz == 0


@pytest.mark.parametrize(("name", "usual_degree"), [("dlpfc", 7), ("her2st", 9), ("seqfish", 9), ("marrow-cells", 1)])
def test_public_data_runs_and_gets_the_right_graph(results, name, usual_degree):
    degrees = read_graph(results(name) / "graph.parquet").getnnz(1)
    assert np.median(degrees) == degrees.max() == usual_degree
    assert name != "seqfish" or degrees.min() > 1
    assert len(pd.read_parquet(results(name) / "domains.parquet")) == len(degrees)
