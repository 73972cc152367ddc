"""The default method on public slices that are cropped, thinned, foreign or partly labelled."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import needs_shared, refused, write
from sklearn.metrics import adjusted_rand_score
from support.programs import REFERENCE, stage

pytestmark = needs_shared
A, B, C, D = "151673", "151674", "151675", "151676"


def load(study, *names):
    names = names or pd.read_csv(REFERENCE / "data" / study / "samples.csv", dtype=str)["sample"]
    return {name: anndata.read_h5ad(REFERENCE / "data" / study / f"{name}.h5ad") for name in names}


def cropped(spots, *labels):
    return spots[spots.obs.label.isin(labels)].copy()


def with_counts(spots, counts):
    spots.X = scipy.sparse.csr_matrix(counts.astype(np.float32))
    return spots


def sheet(folder, slices, shown=lambda name, labels: labels):
    """`shown` gives the labels of a slice that the run may see."""
    folder.mkdir(exist_ok=True)
    for name, spots in slices.items():
        spots = spots.copy()
        labels = shown(name, spots.obs.pop("label"))
        if labels is not None:
            spots.obs["label"] = labels
        spots.write_h5ad(folder / f"{name}.h5ad")
    return write(folder / "samples.csv", "sample,matrix\n" + "".join(f"{name},{name}.h5ad\n" for name in slices))


def hidden(name, labels):
    return None


def run(folder, slices, shown=lambda name, labels: labels, command="run", **flags):
    """The spots with their domain, predicted label and true label, and the warnings."""
    log = stage("sliceweave", command, input=sheet(folder, slices, shown), outdir=folder / "out", **flags)
    spots, votes = (pd.read_parquet(folder / "out" / f"{name}.parquet") for name in ("domains", "annotations"))
    truth = pd.concat({name: own.obs.label.astype(object) for name, own in slices.items()})
    spots["label"] = truth.loc[list(zip(spots["sample"], spots.barcode, strict=True))].to_numpy()
    warnings = "\n".join(line for line in log.splitlines() if "warning:" in line)
    return spots.assign(predicted=votes.predicted, vote=votes.confidence), warnings


def ari(spots, *samples):
    known = spots[spots["sample"].isin(samples or spots["sample"])].dropna(subset="label")
    return adjusted_rand_score(known.label, known.domain)


def share_in_mixed_domains(spots):
    counts = pd.crosstab(spots.domain, spots["sample"].isin([A, B, "D5"]))
    return counts.min(axis=1).sum() / counts.sum().min()


@pytest.fixture(scope="module")
def cortex_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cortex")
    run(folder, load("dlpfc", A, B))
    return folder / "out" / "model.safetensors"


def test_a_cropped_slice_does_not_spoil_the_other(tmp_path):
    slices = load("dlpfc", A, B)
    spots, warnings = run(tmp_path, slices | {B: cropped(slices[B], "WM", "L6")})
    assert ari(spots, A) >= 0.45 and not warnings


def test_slices_that_overlap_only_through_others(tmp_path):
    slices = load("dlpfc")
    spots, warnings = run(
        tmp_path, slices | {A: cropped(slices[A], "WM", "L6"), B: cropped(slices[B], "L1", "L2", "L3")}
    )
    assert ari(spots) >= 0.5 and not warnings


def test_a_shallow_slice_does_not_spoil_the_others(tmp_path):
    slices = load("dlpfc")
    with_counts(slices[B], np.random.default_rng(0).binomial(slices[B].X.toarray().astype(int), 0.05))
    assert ari(run(tmp_path, slices)[0], A, C, D) >= 0.53


def test_t_cells_are_not_aligned_with_myeloid_cells(tmp_path):
    first, second = load("marrow-spots", "D5", "D6a").values()
    lymphoid, myeloid = (
        cropped(first, "cytotoxic", "memory T", "naive T"),
        cropped(second, "monocyte", "GMP", "progenitor"),
    )
    spots, warnings = run(tmp_path, {"D5": lymphoid, "D6a": myeloid})
    assert share_in_mixed_domains(spots) < 0.05 and "shares no pattern" in warnings


def test_a_tumour_is_not_aligned_with_cortex(tmp_path):
    spots, warnings = run(tmp_path, load("dlpfc", A, B) | load("her2st", "H1"))
    assert share_in_mixed_domains(spots) < 0.05 and "H1: it shares no pattern" in warnings


def test_a_tumour_is_novel_to_a_model_of_cortex(tmp_path, cortex_model):
    spots, warnings = run(tmp_path, load("her2st", "H1"), hidden, "apply", model=cortex_model)
    assert spots.novel.all() and "H1: it shares no pattern" in warnings


@pytest.mark.parametrize("layer", ["WM", "L3"])
def test_one_layer_alone_is_placed_rightly(tmp_path, cortex_model, layer):
    spots, _ = run(tmp_path, {D: cropped(load("dlpfc", D)[D], layer)}, hidden, "apply", model=cortex_model)
    assert (spots.predicted == layer).mean() > 0.8


def test_a_patch_with_a_new_programme_is_novel(tmp_path, cortex_model):
    spots, random = load("dlpfc", D)[D], np.random.default_rng(0)
    counts, places = spots.X.toarray(), spots.obsm["spatial"]
    in_layer = places[spots.obs.label == "L3"]
    middle = in_layer[np.linalg.norm(in_layer - np.median(in_layer, 0), axis=1).argmin()]
    patch = np.linalg.norm(places - middle, axis=1).argsort()[:200]
    genes = random.choice(counts.sum(0).argsort()[-1000:], 100, replace=False)
    counts[np.ix_(patch, genes)] += random.poisson(
        4 * np.outer(counts[patch].sum(1), counts[:, genes].sum(0) / counts.sum())
    )
    found, _ = run(tmp_path, {D: with_counts(spots, counts)}, hidden, "apply", model=cortex_model)
    is_new = found.barcode.isin(spots.obs_names[patch])
    assert found.novel[is_new].mean() > 0.5 and found.novel[~is_new].mean() < 0.05


def test_labels_of_two_layers_set_neither_the_number_nor_the_other_layers_names(tmp_path):
    def deep_layers(name, labels):
        return labels.cat.set_categories(["L6", "WM"]) if name == A else None

    spots, _ = run(tmp_path, load("dlpfc", A, B), deep_layers)
    upper = spots[spots.label.isin(["L1", "L2", "L3", "L4", "L5"])]
    assert ari(spots) >= 0.45 and (upper.vote > 0.8).mean() < 0.2


def test_noise_is_said_to_have_no_pattern(tmp_path):
    slices, random = load("dlpfc", A, B), np.random.default_rng(0)
    for spots in slices.values():
        counts = spots.X.toarray()
        with_counts(spots, random.poisson(np.outer(random.permutation(counts.sum(1)), counts.sum(0) / counts.sum())))
    assert "no more alike than any two" in run(tmp_path, slices, hidden, domains=7)[1]


def test_thousands_of_labels_are_refused(tmp_path):
    samples = sheet(tmp_path, load("dlpfc", A), lambda name, labels: labels.index)
    refused("different labels, too many", "sliceweave", "run", input=samples, outdir=tmp_path / "out")


def test_the_livers_two_zones_are_different_domains(tmp_path):
    run(tmp_path, load("liver"), hidden, domains=6)
    markers = pd.read_parquet(tmp_path / "out" / "markers.parquet")
    pericentral, periportal = (set(markers.group[markers.feature == gene]) for gene in ("Cyp2e1", "Cyp2f2"))
    assert pericentral and periportal and pericentral.isdisjoint(periportal)


def test_cells_without_positions_label_the_spots(tmp_path):
    cells = load("marrow-cells")
    spots, _ = run(tmp_path, load("marrow-spots") | cells, lambda name, labels: labels if name in cells else None)
    assert (spots.predicted[spots.label == "B"] == "17_B").mean() >= 0.9
