"""`find-domains` and `annotate` against scikit-learn, Scanpy and leidenalg."""

import anndata
import igraph
import numpy as np
import pandas as pd
import pytest
import scanpy
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from support.programs import stage
from support.tables import SPOT_COLUMNS, read_embedding

pytestmark = [
    pytest.mark.parametrize("name", ["scenario-6", "marrow-spots"]),
    pytest.mark.filterwarnings("ignore:.*default backend for leiden"),
]


def domains(folder, scratch, **flags):
    stage("find-domains", input=folder / "embedding.parquet", output=scratch / "domains.parquet", **flags)
    return pd.read_parquet(scratch / "domains.parquet").domain.to_numpy()


def test_the_mixture_is_scikit_learns_from_the_same_start(results, tmp_path, name):
    points = read_embedding(results(name) / "embedding.parquet").astype(float)
    start = np.argsort(np.argsort(points[:, 0])) * 6 // len(points)
    pd.read_parquet(results(name) / "pca.parquet")[SPOT_COLUMNS].assign(domain=start).to_parquet(tmp_path / "s.parquet")
    means = np.stack([points[start == cluster].mean(0) for cluster in range(6)])
    covariance = np.cov((points - means[start]).T, bias=True) + 1e-6 * np.eye(points.shape[1])
    initial = {"weights_init": np.bincount(start) / len(start), "precisions_init": np.linalg.inv(covariance)}
    theirs = GaussianMixture(6, covariance_type="tied", means_init=means, **initial).fit(points)

    ours = domains(results(name), tmp_path, start=tmp_path / "s.parquet", fit=tmp_path / "fit.parquet")
    assert adjusted_rand_score(theirs.predict(points), ours) == 1
    fit = pd.read_parquet(tmp_path / "fit.parquet").sort_values("weight")
    assert np.stack(fit["mean"]) == pytest.approx(theirs.means_[np.argsort(theirs.weights_)], abs=1e-6)
    assert fit.covariance[0] == pytest.approx(theirs.covariances_.ravel(), abs=1e-6)


def test_domains_are_numbered_as_the_labels_that_they_match(results, name):
    labels, found = (pd.read_parquet(results(name) / f"{table}.parquet") for table in ("labels", "domains"))
    overlaps = pd.crosstab(labels.label, found.domain).to_numpy()
    assert overlaps.trace() == overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()


def test_leiden_reaches_leidenalgs_modularity_on_scanpys_graph(results, tmp_path, name):
    data = anndata.AnnData(read_embedding(results(name) / "embedding.parquet"))
    scanpy.pp.neighbors(data, use_rep="X", transformer="sklearn")
    scanpy.tl.leiden(data, flavor="leidenalg")
    graph = igraph.Graph.Weighted_Adjacency(data.obsp["connectivities"], mode="undirected")
    ours, theirs = (
        graph.modularity(own, "weight")
        for own in (domains(results(name), tmp_path, clustering="leiden"), data.obs.leiden.cat.codes.tolist())
    )
    assert ours > theirs - 0.005
    assert len(set(domains(results(name), tmp_path, clustering="leiden", domains=6))) == 6


def test_ward_is_scikit_learns(results, tmp_path, name):
    theirs = AgglomerativeClustering(16).fit_predict(read_embedding(results(name) / "embedding.parquet").astype(float))
    assert adjusted_rand_score(theirs, domains(results(name), tmp_path, clustering="ward", domains=16)) == 1


def test_label_transfer_is_scikit_learns(results, tmp_path, name):
    labels, embedding = pd.read_parquet(results(name) / "labels.parquet"), results(name) / "embedding.parquet"
    known = ((labels["sample"] != labels["sample"][0]) & (labels.index % 7 > 0)).to_numpy()
    labels.assign(label=labels.label.where(known)).to_parquet(tmp_path / "labels.parquet")
    files = {"input": embedding, "labels": tmp_path / "labels.parquet", "output": tmp_path / "out.parquet"}
    stage("annotate", **files, preset="paper")
    ours, points = pd.read_parquet(tmp_path / "out.parquet"), read_embedding(embedding).astype(float)
    theirs = KNeighborsClassifier(20).fit(points[known], labels.label[known].to_numpy(str))
    assert ours.predicted[~known].tolist() == theirs.predict(points[~known]).tolist()
    assert ours.confidence[~known].to_numpy() == pytest.approx(theirs.predict_proba(points[~known]).max(1))
    assert ours.predicted[known].tolist() == labels.label[known].tolist()
