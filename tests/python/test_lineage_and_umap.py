"""PAGA against Scanpy, CytoTRACE against a plain script, and UMAP against its purpose."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse
from helpers import imported, needs_shared, write, write_h5ad
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph
from support.programs import stage
from support.tables import count_folders, read_counts, read_embedding, read_graph, write_embedding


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


def pseudotime(folders, embedding, groups, folder, **flags):
    outputs = {"output": folder / "l.parquet", "pseudotime": folder / "p.parquet"}
    stage("trace-lineage", *folders, input=embedding, groups=groups, **outputs, **flags)
    return pd.read_parquet(outputs["pseudotime"])


@pytest.mark.parametrize("preset", [{}, {"preset": "paper"}])
def test_cytotrace_follows_its_definition(demo, tmp_path, preset):
    counts = scipy.sparse.vstack([read_counts(folder) for folder in count_folders(demo)]).toarray()
    depths = counts.sum(axis=1, keepdims=True)
    if preset:
        values, numbers, rows = np.log1p(counts / depths * np.median(depths)), (counts > 0).sum(axis=1), slice(None)
    else:
        common = np.sort(depths.ravel())[int(0.02 * len(depths))]
        values, rows = counts / depths, depths.ravel() >= common
        numbers = (1 - (1 - common / depths[rows]) ** counts[rows]).sum(axis=1)
    values = values[:, values[rows].std(axis=0) > 0]
    best = np.argsort([-np.corrcoef(gene, numbers)[0, 1] for gene in values[rows].T])[:200]
    means = kneighbors_graph(read_embedding(demo / "embedding.parquet").astype(float), 30, include_self=True) @ values[
        :, best
    ].mean(axis=1)
    found = pseudotime(count_folders(demo), demo / "embedding.parquet", demo / "domains.parquet", tmp_path, **preset)
    assert np.allclose(found.cytotrace, (means - means.min()) / np.ptp(means), atol=1e-4)
    assert np.allclose(found.pseudotime, 1 - found.cytotrace)

    data = anndata.AnnData(read_embedding(demo / "embedding.parquet"))
    scanpy.pp.neighbors(data, use_rep="X")
    transitions = read_graph(tmp_path / "p.parquet")
    transitions.data = np.concatenate(found.transition)
    for row, weights in enumerate(data.obsp["connectivities"].toarray()):
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        free = min(30, int(0.3 * len(order)))
        if weights[order[free - 1]] - weights[order[free]] > 1e-3:
            weights[[other for other in order[free:] if found.pseudotime[other] < found.pseudotime[row]]] = 0
            assert np.allclose(transitions[row].toarray(), weights / weights.sum(), atol=1e-3)


@needs_shared
@pytest.mark.parametrize(("layer", "kept"), [("L5", 0.3), ("L3", 0.1), ("WM", 0.1)])
def test_thinning_a_layer_does_not_move_pseudotime(results, tmp_path, layer, kept):
    run = results("dlpfc")
    spots = pd.read_parquet(run / "labels.parquet").query("sample == '151673'").assign(sample="s")
    embedding = write_embedding(tmp_path / "e.parquet", spots, read_embedding(run / "embedding.parquet")[spots.index])
    spots[["sample", "barcode", "x", "y"]].assign(domain=0).to_parquet(tmp_path / "d.parquet")
    folder, times = count_folders(run)[0], []
    counts = read_counts(folder)[pd.Index(pd.read_parquet(folder / "spots.parquet").barcode).get_indexer(spots.barcode)]
    for chances in (np.ones(len(spots)), np.where(spots.label == layer, kept, 1)):
        own = counts.copy()
        own.data = np.random.default_rng(0).binomial(own.data, np.repeat(chances, np.diff(own.indptr)))
        imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", own.toarray(), barcodes=list(spots.barcode)))
        times.append(pseudotime([tmp_path / "s.slice"], embedding, tmp_path / "d.parquet", tmp_path).pseudotime)
    assert (times[1] - times[0]).groupby(spots.label.to_numpy()).mean().abs().max() < 0.1


@pytest.mark.parametrize("are_scores", [False, True])
def test_pseudotime_follows_the_loss_of_features_while_depth_rises_or_falls(tmp_path, are_scores):
    random, time = np.random.default_rng(0), np.linspace(0, 1, 600)
    shares = np.exp(np.outer(0.5 + time, random.normal(size=1000)))
    peaks = [f"chr1:{300_000 * gene + 10_000}-{300_000 * gene + 10_500}" for gene in range(1000)]
    genes = (
        f'chr1\t.\tgene\t{300_000 * gene + 10_001}\t{300_000 * gene + 11_000}\t.\t+\t.\tgene_id "g{gene}";\n'
        for gene in range(1000)
    )
    gtf = write(tmp_path / "g.gtf", "".join(genes))
    for depths in (300 * 10**time, 3000 / 10**time):
        counts = random.poisson(depths[:, None] * shares / shares.sum(axis=1, keepdims=True))
        spots = imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", counts, peaks))[1].reset_index()
        spots[["sample", "barcode", "x", "y"]].assign(domain=0).to_parquet(tmp_path / "d.parquet")
        stage("score-genes", gtf=gtf, slice=tmp_path / "s.slice", output=tmp_path / "s.values")
        embedding = write_embedding(tmp_path / "e.parquet", spots, np.c_[time, time**2])
        folder = tmp_path / ("s.values" if are_scores else "s.slice")
        assert (
            np.corrcoef(pseudotime([folder], embedding, tmp_path / "d.parquet", tmp_path).pseudotime, time)[0, 1] > 0.95
        )


def test_umap_keeps_neighbours_and_repeats_at_any_thread_count(demo, tmp_path):
    layout = pd.read_parquet(demo / "umap.parquet")[["umap_1", "umap_2"]].to_numpy()
    assert trustworthiness(read_embedding(demo / "embedding.parquet"), layout, n_neighbors=15) > 0.95
    for seed, threads in ((0, 1), (0, 5), (1, 1)):
        stage("embed-umap", input=demo / "embedding.parquet", seed=seed, threads=threads, output=tmp_path / "u.parquet")
        assert (pd.read_parquet(tmp_path / "u.parquet")[["umap_1", "umap_2"]].to_numpy() == layout).all() == (seed == 0)
