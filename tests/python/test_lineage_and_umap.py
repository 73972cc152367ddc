"""PAGA against Scanpy, CytoTRACE against a plain script, and UMAP against its purpose."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph
from support.programs import stage
from support.tables import count_folders, read_counts, read_embedding, read_graph


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("by", ["group", "slice"])
def test_paga_equals_scanpys(demo, tmp_path, by):
    files = {"input": demo / "pca.parquet", "groups": demo / "domains.parquet", "output": tmp_path / "l.parquet"}
    stage("trace-lineage", by=by, **files)
    groups = pd.read_parquet(files["groups"])["domain" if by == "group" else "sample"].astype(str).astype("category")
    graph = kneighbors_graph(read_embedding(files["input"]).astype(float), 14, mode="distance")
    data = anndata.AnnData(
        obs=pd.DataFrame({"group": groups.array}), obsp={"distances": graph, "connectivities": graph}
    )
    data.uns["neighbors"] = {
        "params": {"n_neighbors": 15},
        "distances_key": "distances",
        "connectivities_key": "connectivities",
    }
    scanpy.tl.paga(data, "group")
    expected, links = data.uns["paga"]["connectivities"].toarray(), pd.read_parquet(files["output"])
    ends = tuple(groups.cat.categories.get_indexer(links[end]) for end in ("source", "target"))
    assert np.allclose(links.connectivity, expected[ends]) and 2 * len(links) == np.count_nonzero(expected)
    assert links.connectivity[links.in_tree].sum() == pytest.approx(data.uns["paga"]["connectivities_tree"].sum())


def test_cytotrace_follows_its_definition(demo):
    counts = scipy.sparse.vstack([read_counts(folder) for folder in count_folders(demo)]).toarray()
    depths = counts.sum(axis=1, keepdims=True)
    values, numbers = np.log1p(counts / depths * np.median(depths)), (counts > 0).sum(axis=1)
    values = values[:, values.std(axis=0) > 0]
    best = np.argsort([-np.corrcoef(gene, numbers)[0, 1] for gene in values.T])[:200]
    means = kneighbors_graph(read_embedding(demo / "embedding.parquet").astype(float), 30, include_self=True) @ values[
        :, best
    ].mean(axis=1)
    found = pd.read_parquet(demo / "pseudotime.parquet")
    assert np.allclose(found.cytotrace, (means - means.min()) / np.ptp(means), atol=1e-4)
    assert np.allclose(found.pseudotime, 1 - found.cytotrace)

    data = anndata.AnnData(read_embedding(demo / "embedding.parquet"))
    scanpy.pp.neighbors(data, use_rep="X")
    transitions = read_graph(demo / "pseudotime.parquet")
    transitions.data = np.concatenate(found.transition)
    for row, weights in enumerate(data.obsp["connectivities"].toarray()):
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        free = min(30, int(0.3 * len(order)))
        if weights[order[free - 1]] - weights[order[free]] > 1e-3:
            weights[[other for other in order[free:] if found.pseudotime[other] < found.pseudotime[row]]] = 0
            assert np.allclose(transitions[row].toarray(), weights / weights.sum(), atol=1e-3)


def test_umap_keeps_neighbours_and_repeats_at_any_thread_count(demo, tmp_path):
    layout = pd.read_parquet(demo / "umap.parquet")[["umap_1", "umap_2"]].to_numpy()
    assert trustworthiness(read_embedding(demo / "embedding.parquet"), layout, n_neighbors=15) > 0.95
    for seed, threads in ((0, 1), (0, 5), (1, 1)):
        stage("embed-umap", input=demo / "embedding.parquet", seed=seed, threads=threads, output=tmp_path / "u.parquet")
        assert (pd.read_parquet(tmp_path / "u.parquet")[["umap_1", "umap_2"]].to_numpy() == layout).all() == (seed == 0)
