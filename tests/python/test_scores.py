"""`evaluate` against scikit-learn, scib-metrics, Scanpy, ESDA and plain formulas."""

from types import SimpleNamespace

import anndata
import esda
import libpysal
import numpy as np
import pandas as pd
import pytest
import scanpy
import scib_metrics
import scipy.stats
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from support import reference_scores
from support.programs import stage
from support.tables import pooled_scores, read_embedding, read_graph


@pytest.fixture(scope="module", params=["scenario-6", "marrow-spots", "dlpfc"])
def case(request, results):
    folder = results(request.param)
    everything = pd.read_parquet(folder / "labels.parquet").assign(
        domain=pd.read_parquet(folder / "domains.parquet").domain
    )
    spots, all_points = everything.dropna(subset="label"), read_embedding(folder / "embedding.parquet").astype(float)
    return SimpleNamespace(
        name=request.param,
        folder=folder,
        everything=everything,
        all_points=all_points,
        spots=spots,
        points=all_points[spots.index],
        labels=spots.label.to_numpy(str),
        slices=spots["sample"].to_numpy(str),
        pooled=pooled_scores(folder / "metrics.parquet").iloc[0],
        table=pd.read_parquet(folder / "metrics.parquet").set_index(["metric", "sample"]).sort_index(),
    )


def assert_scores(ours, theirs, tolerance=1e-4):
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=tolerance)


def nearest(points, count):
    return NearestNeighbors(n_neighbors=count).fit(points).kneighbors()[1]


def fuzzy_graph(points, count):
    data = anndata.AnnData(points)
    scanpy.pp.neighbors(data, count, use_rep="X", transformer="sklearn")
    return data


def test_clustering_scores_pooled_and_per_slice(case):
    scorers = {
        "ari": metrics.adjusted_rand_score,
        "ami": metrics.adjusted_mutual_info_score,
        "nmi": metrics.normalized_mutual_info_score,
        "fmi": metrics.fowlkes_mallows_score,
        "completeness": metrics.completeness_score,
        "homogeneity": metrics.homogeneity_score,
    }
    merged = case.spots.groupby("domain").label.transform(lambda labels: labels.mode()[0])
    groups = [(case.table.value.xs(sample, level="sample"), own) for sample, own in case.spots.groupby("sample")]
    for ours, own in [(case.pooled, case.spots), *groups]:
        theirs = {name: scorer(own.label, own.domain) for name, scorer in scorers.items()}
        assert_scores(ours, theirs | {"merged_ari": metrics.adjusted_rand_score(own.label, merged[own.index])}, 1e-9)


def test_annotation_scores(case):
    theirs = {}
    for sample in set(case.slices):
        own = case.slices == sample
        pair = (
            case.labels[own],
            KNeighborsClassifier(20).fit(case.points[~own], case.labels[~own]).predict(case.points[own]),
        )
        theirs[sample] = {"accuracy": metrics.accuracy_score(*pair), "kappa": metrics.cohen_kappa_score(*pair)}
        theirs[sample] |= {f"{mean}_f1": metrics.f1_score(*pair, average=mean) for mean in ("macro", "weighted")}
        assert_scores(case.table.value.xs(sample, level="sample"), theirs[sample])
    assert_scores(case.pooled, pd.DataFrame(theirs).mean(axis=1).to_dict())


def test_against_scib_metrics(case):
    before, all_slices = read_embedding(case.folder / "pca.parquet"), case.everything["sample"].to_numpy(str)
    # scib gives its function Scanpy's symmetric graph; scib-metrics by itself would use a directed one.
    symmetric = SimpleNamespace(knn_graph_distances=fuzzy_graph(case.points, 15).obsp["connectivities"])
    theirs = {
        "label_asw": scib_metrics.silhouette_label(case.points, case.labels),
        "batch_asw": scib_metrics.silhouette_batch(case.points, case.labels, case.slices),
        "batch_pcr": reference_scores.batch_pcr(case.all_points, before, all_slices),
        "graph_connectivity": scib_metrics.graph_connectivity(symmetric, case.labels),
    }
    assert_scores(case.pooled, theirs)


def test_kbet_against_dense_diffusion(case):
    graph, rates = fuzzy_graph(case.points, 50).obsp["connectivities"], []
    for label in set(case.labels):
        own = case.labels == label
        codes = np.unique(case.slices[own], return_inverse=True)[1]
        if codes.max() > 0:
            size, walk = np.clip(own.sum() // (codes.max() + 1) // 4, 10, 70), graph[own][:, own].toarray()
            walk /= walk.sum(1, keepdims=True).clip(1e-30)
            visits = walk + (twice := walk @ walk) + twice @ walk
            np.fill_diagonal(visits, np.inf)
            observed = np.eye(codes.max() + 1)[codes[np.argsort(-visits)[:, :size]]].sum(1)
            p = scipy.stats.chisquare(observed, size * np.bincount(codes) / len(codes), axis=1).pvalue
            rates.append(np.mean((p < 0.05) | (walk.sum(1) == 0)))
    assert_scores(case.pooled, {"kbet": 1 - np.mean(rates)}, 5e-3)


def test_map_and_lisi(case):
    hits = case.labels[nearest(case.points, 30)] == case.labels[:, None]
    theirs = {"map": ((hits.cumsum(1) / np.arange(1, 31) * hits).sum(1) / hits.sum(1).clip(1)).mean()}
    for name, points, names in [
        ("ilisi", case.all_points, case.everything["sample"]),
        ("clisi", case.points, case.labels),
    ]:
        one_hot, others = pd.get_dummies(names).to_numpy(), nearest(points, 50)
        fixed, observed = (
            1 / (one_hot[own].mean(1) ** 2).sum(1) for own in (others, np.c_[range(len(points)), others[:, :49]])
        )
        theirs[name] = (fixed.mean() - 1) / (one_hot.shape[1] - 1)
        theirs[f"{name}_observed_range"] = (observed.mean() - observed.min()) / np.ptp(observed)
    assert_scores(case.pooled, theirs | {"lisi_f1": scipy.stats.hmean([theirs["ilisi"], 1 - theirs["clisi"]])})


def test_isolated_labels_and_summary(case):
    members = {"clustering": ["ari", "ami", "nmi", "fmi", "completeness", "homogeneity"]}
    members["representation"] = ["map", "label_asw", "isolated_label_asw", "isolated_label_f1"]
    members["batch"] = ["batch_asw", "batch_pcr", "kbet", "graph_connectivity"]
    groups = {f"{group}_score": case.pooled[names].mean() for group, names in members.items()}
    assert_scores(case.pooled, groups | {"final_score": np.mean(list(groups.values()))})
    if case.name != "scenario-6":
        assert case.pooled[["isolated_label_asw", "isolated_label_f1"]].isna().all()
        return
    isolated, data, best = case.labels == "type1", fuzzy_graph(case.points, 15), 0
    widths = metrics.silhouette_samples(case.points, case.labels)
    assert_scores(case.pooled, {"isolated_label_asw": (1 + widths[isolated].mean()) / 2})
    for tenths in range(1, 21):
        scanpy.tl.leiden(data, resolution=tenths / 10, flavor="igraph", n_iterations=-1)
        best = max(
            best, *(metrics.f1_score(isolated, data.obs.leiden == own) for own in data.obs.leiden.cat.categories)
        )
    assert_scores(case.pooled, {"isolated_label_f1": best}, 0.05)


@pytest.mark.filterwarnings("ignore")
def test_morans_i_and_join_counts(case):
    graph, ours = read_graph(case.folder / "graph.parquet").copy(), case.table.set_index("region", append=True).value
    graph.setdiag(0)
    graph.eliminate_zeros()
    for sample, own in case.everything.groupby("sample"):
        weights = libpysal.weights.W(dict(enumerate(graph[own.index][:, own.index].tolil().rows)))
        for domain in set(own.domain):
            inside = (own.domain == domain).to_numpy(float)
            assert ours["morans_i", sample, str(domain)] == pytest.approx(
                esda.Moran(inside, weights, permutations=0).I, abs=1e-9
            )
            joins = esda.Join_Counts(inside, weights, permutations=0, drop_islands=True).bb
            assert ours["join_count", sample, str(domain)] == joins


def test_samples_and_approximate_neighbours_come_close_and_say_so(case, tmp_path):
    tables = {name: case.folder / f"{name}.parquet" for name in ("labels", "domains", "graph")}
    inputs = {"input": case.folder / "embedding.parquet", "before": case.folder / "pca.parquet"}
    stage("evaluate", exact_up_to=3000, output=tmp_path / "m.parquet", **inputs, **tables)
    assert_scores(
        pooled_scores(tmp_path / "m.parquet").iloc[0], case.pooled.drop("isolated_label_f1").dropna().to_dict(), 0.03
    )
    notes = pd.read_parquet(tmp_path / "m.parquet").groupby("metric").note.first()
    assert "sample" in notes.label_asw and "approximate" in notes["map"]
