"""The default method, saved models and corrected values, on slices whose truth is known."""

import itertools

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import grid, read_values, refused, write, write_h5ad
from safetensors.numpy import load_file
from sklearn.metrics import adjusted_rand_score, f1_score
from support.programs import stage
from support.tables import SPOT_COLUMNS, count_folders, read_counts, read_embedding

SIDE, PEAKS = 30, 1500
NAMES = [f"chr1:{1000 * peak}-{1000 * peak + 500}" for peak in range(PEAKS)]
BANDS = grid(SIDE)[:, 0].astype(int) * 4 // SIDE
_random = np.random.default_rng(0)
# Five kinds of tissue. The reference has only the first four.
PROFILES = np.exp(_random.normal(0, 0.8, PEAKS) + 1.2 * (_random.random((5, PEAKS)) < 0.1))
PROFILES /= PROFILES.sum(axis=1, keepdims=True)


def sheet(folder, name, kinds_by_slice, names=NAMES, order=slice(None), positions=None):
    """Each slice has its own batch effect, and each spot its own depth."""
    for sample, kinds in kinds_by_slice.items():
        random = np.random.default_rng(ord(sample))
        shares = PROFILES[kinds] * np.exp(random.normal(0, 0.4, PEAKS))
        counts = random.poisson(shares / shares.sum(axis=1, keepdims=True) * random.lognormal(6, 0.4, (len(kinds), 1)))
        places = grid(SIDE) if positions is None else positions
        write_h5ad(
            folder / f"{name}-{sample}.h5ad", counts[:, order], names, None, places, label=[f"kind{k}" for k in kinds]
        )
    return write(
        folder / f"{name}.csv", "sample,matrix\n" + "".join(f"{own},{name}-{own}.h5ad\n" for own in kinds_by_slice)
    )


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    stage("sliceweave", "run", input=sheet(folder, "s", dict.fromkeys("abc", BANDS)), outdir=folder, adjusted=True)
    return folder


def test_domains_and_their_number_are_found(reference, tmp_path):
    files = {"input": reference / "embedding.parquet", "graph": reference / "graph.parquet"}
    stage("find-domains", **files, output=tmp_path / "d.parquet", choice=tmp_path / "c.parquet")
    found, choice = pd.read_parquet(tmp_path / "d.parquet"), pd.read_parquet(tmp_path / "c.parquet")
    assert adjusted_rand_score(np.tile(BANDS, 3), found.domain) > 0.97
    assert choice.domains[choice.merit.idxmax()] == found.domain.nunique() == 4 < len(choice)
    assert found.confidence.between(0.25, 1).all() and found.confidence.min() < 1


def test_scattered_cell_types_are_not_smoothed_away(tmp_path):
    scattered = np.random.default_rng(0).permutation(grid(SIDE))
    stage(
        "sliceweave",
        "run",
        input=sheet(tmp_path, "s", dict.fromkeys("ab", BANDS), positions=scattered),
        outdir=tmp_path,
    )
    assert adjusted_rand_score(np.tile(BANDS, 2), pd.read_parquet(tmp_path / "domains.parquet").domain) > 0.9


def test_one_flag_finds_cell_types_that_are_mixed_within_regions(tmp_path):
    kinds = 2 * (BANDS // 2) + np.random.default_rng(0).integers(0, 2, SIDE**2)
    log = stage(
        "sliceweave", "run", input=sheet(tmp_path, "s", dict.fromkeys("ab", kinds)), outdir=tmp_path, spatial="false"
    )
    assert adjusted_rand_score(np.tile(kinds, 2), pd.read_parquet(tmp_path / "domains.parquet").domain) > 0.97
    assert "warning" not in log


def test_levels_are_nested_and_hold_the_domains(reference):
    levels, domains = (pd.read_parquet(reference / f"{name}.parquet") for name in ("levels", "domains"))
    names = [f"k{count}" for count in range(2, 9)]
    assert list(levels) == [*SPOT_COLUMNS, *names] and levels.k4.equals(domains.domain)
    assert [sorted(set(levels[name])) for name in names] == [list(range(count)) for count in range(2, 9)]
    assert all((levels.groupby(fine)[coarse].nunique() == 1).all() for coarse, fine in itertools.pairwise(names))


def test_a_rare_domain_shows_at_a_finer_level_and_only_in_its_slice(tmp_path):
    stage("simulate-slices", scenario=6, features=20_000, references="false", outdir=tmp_path / "data")
    stage("sliceweave", "run", input=tmp_path / "data" / "samples.csv", outdir=tmp_path)
    slices = [anndata.read_h5ad(path).obs for path in sorted((tmp_path / "data").glob("*.h5ad"))]
    truth, levels = pd.concat(slices, ignore_index=True).domain, pd.read_parquet(tmp_path / "levels.parquet")
    rare = truth == truth.value_counts().idxmin()
    found = levels.k10 == levels.k10[rare].mode()[0]
    assert f1_score(rare, found) > 0.8
    assert found[~levels["sample"].isin(levels["sample"][rare])].mean() < 0.01


def test_a_model_keeps_the_prior_that_its_domains_were_found_with(reference, tmp_path):
    files = {"input": reference / "embedding.parquet", "domains": tmp_path / "d.parquet"}
    stage(
        "find-domains",
        input=files["input"],
        graph=reference / "graph.parquet",
        spatial_prior=7,
        output=files["domains"],
    )
    parts = {name: reference / f"{name}.safetensors" for name in ("projection", "weights")}
    stage("export-model", **files, **parts, output=tmp_path / "m.safetensors")
    assert float(load_file(tmp_path / "m.safetensors")["spatial_prior"].tobytes()) == 7


def test_a_domain_of_one_slice_stays_its_own(tmp_path):
    patched = np.where((grid(SIDE) < 5).all(axis=1), 4, BANDS)
    stage("sliceweave", "run", input=sheet(tmp_path, "s", {"a": patched, "b": BANDS, "c": BANDS}), outdir=tmp_path)
    found, truth = pd.read_parquet(tmp_path / "domains.parquet").domain == 4, np.r_[patched, BANDS, BANDS] == 4
    assert (found != truth).sum() <= 4


def test_corrected_peaks_are_nearer_the_truth_than_raw_or_centred_ones(reference):
    counts = [read_counts(folder).toarray() for folder in count_folders(reference)]
    depth = np.median(np.concatenate(counts).sum(axis=1))
    raw = [depth * own / own.sum(axis=1, keepdims=True) for own in counts]
    centred = [own - own.mean(axis=0) + np.mean(raw, axis=(0, 1)) for own in raw]
    corrected = [read_values(reference / "adjusted" / f"{sample}.values") for sample in "abc"]
    errors = [np.mean((np.stack(own) - depth * PROFILES[BANDS]) ** 2) for own in (corrected, centred, raw)]
    print("Mean squared errors, corrected, centred and raw:", errors)
    assert 5 * errors[0] < errors[1] < errors[2]
    assert np.allclose(
        anndata.read_h5ad(reference / "integrated.h5ad").layers["adjusted"].toarray(), np.concatenate(corrected)
    )
    folders, output = sorted((reference / "adjusted").iterdir()), reference / "m.parquet"
    stage("find-markers", *folders, groups=reference / "domains.parquet", output=output, min_fold_change=0.8)
    found = pd.read_parquet(output)
    peaks = pd.Index(NAMES).get_indexer(found.feature)
    assert (
        len(found) > 200 and (PROFILES[found.group.astype(int), peaks] > PROFILES[:4, peaks].mean(axis=0)).mean() > 0.99
    )


def test_new_slices_get_the_models_domains_and_novel_spots_are_flagged(reference, tmp_path):
    model = reference / "model.safetensors"
    before = model.read_bytes()
    # Its own peaks: shifted, and a fifth missing.
    kept = np.flatnonzero(np.arange(PEAKS) % 5)
    own = [f"1:{1000 * peak + 90}-{1000 * peak + 620}" for peak in kept]
    slices = {"d": np.where(BANDS == 0, 4, BANDS), "e": 3 - BANDS}
    stage("sliceweave", "apply", model=model, input=sheet(tmp_path, "s", slices, own, kept), outdir=tmp_path / "both")
    placed, truth = pd.read_parquet(tmp_path / "both" / "domains.parquet"), np.concatenate(list(slices.values()))
    assert placed.novel[truth == 4].mean() > 0.8 and placed.novel[truth < 4].mean() < 0.03
    assert (placed.domain.isna() == placed.novel).all() and (placed.domain == truth)[truth < 4].mean() > 0.95
    predicted = pd.read_parquet(tmp_path / "both" / "annotations.parquet").predicted
    assert (predicted == [f"kind{kind}" for kind in truth])[truth < 4].mean() > 0.93 and predicted[
        placed.novel
    ].isna().all()
    assert (tmp_path / "both" / "report.html").exists() and model.read_bytes() == before

    stage(
        "sliceweave",
        "apply",
        model=model,
        input=sheet(tmp_path, "t", {"e": slices["e"]}, own, kept),
        outdir=tmp_path / "one",
    )
    alone, together = (read_embedding(tmp_path / name / "embedding.parquet") for name in ("one", "both"))
    assert np.allclose(alone, together[SIDE**2 :], atol=1e-4)


def test_a_model_gives_its_own_slices_their_components(reference, tmp_path):
    stage("tfidf-pca", *count_folders(reference), model=reference / "model.safetensors", output=tmp_path / "p.parquet")
    assert np.allclose(read_embedding(tmp_path / "p.parquet"), read_embedding(reference / "pca.parquet"), atol=2e-3)
    assert load_file(reference / "model.safetensors")["loadings"].shape[1] == 100


@pytest.mark.parametrize(
    "names, order, cause",
    [
        ([f"gene{number}" for number in range(PEAKS)], slice(None), "same genome and kind"),
        ([name.replace("chr1", "chr2") for name in NAMES], slice(None), "same genome and kind"),
        (NAMES, np.random.default_rng(1).permutation(PEAKS), "another genome"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(reference, tmp_path, names, order, cause):
    files = {"input": sheet(tmp_path, "s", {"d": BANDS}, names, order), "outdir": tmp_path / "out"}
    refused(cause, "sliceweave", "apply", model=reference / "model.safetensors", **files)


def test_wrong_and_damaged_models_are_refused(reference, tmp_path):
    files = {"input": reference / "pca.parquet", "graph": reference / "graph.parquet", "output": tmp_path / "e.parquet"}
    whole = (reference / "model.safetensors").read_bytes()
    refused("not the model's components", "apply-model", model=reference / "model.safetensors", **files)
    refused("give a model file", "apply-model", model=reference / "weights.safetensors", **files)
    for damaged in (whole[:-9], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], b""):
        (tmp_path / "m.safetensors").write_bytes(damaged)
        refused("not a whole|damaged", "apply-model", model=tmp_path / "m.safetensors", **files)


def test_applying_a_model_keeps_its_runs_results(reference):
    files = {"model": reference / "model.safetensors", "input": reference / "s.csv", "outdir": reference}
    refused("holds a run's results", "sliceweave", "apply", **files)


def test_a_slice_of_one_domain_is_not_spread_over_the_others(reference, tmp_path):
    slices = {"a": BANDS, "b": BANDS, "u": np.full(SIDE**2, 2)}
    for command, flags in (("run", {}), ("apply", {"model": reference / "model.safetensors"})):
        log = stage("sliceweave", command, input=sheet(tmp_path, "s", slices), outdir=tmp_path / command, **flags)
        found = pd.read_parquet(tmp_path / command / "domains.parquet").query("sample == 'u'")
        assert "u: it shows no pattern" in log and "a: it shows" not in log
        assert (found.domain == 2).mean() > 0.95


def test_components_fitted_on_a_sample_are_those_of_all_spots(reference, tmp_path):
    files = {"output": tmp_path / "p.parquet", "components": 10}
    assert "one spot in 3" in stage("tfidf-pca", *count_folders(reference), fit_spots=1000, **files)
    sampled, exact = (pd.read_parquet(path) for path in (files["output"], reference / "pca.parquet"))
    assert sampled.drop(columns="embedding").equals(exact.drop(columns="embedding"))
    own, wanted = np.stack(sampled.embedding), np.stack(exact.embedding)[:, :5]
    unexplained = np.linalg.lstsq(own - own.mean(axis=0), wanted)[1] / (wanted**2).sum(axis=0)
    assert unexplained.max() < 0.05


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_deep_cell_type_is_matched_with_itself_across_batches(tmp_path, seed):
    """The simulator's depth follows the cell type, and its biological batch effect bends each type its own way."""
    shape = {"slices": 4, "spots": 1000, "cells": 2000, "features": 5000, "depth": 500, "references": "false"}
    stage("simulate-slices", seed=seed, outdir=tmp_path / "data", **shape)
    stage("sliceweave", "run", input=tmp_path / "data" / "samples.csv", outdir=tmp_path)
    labels, domains = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("labels", "domains"))
    assert adjusted_rand_score(labels.label, domains.domain) > 0.95


def test_the_prior_does_not_spoil_instincts_domains(tmp_path):
    shape = {"slices": 8, "spots": 600, "features": 5000, "depth": 2000, "references": "false"}
    stage("simulate-slices", independent_effects="true", outdir=tmp_path / "data", **shape)
    stage("sliceweave", "run", input=tmp_path / "data" / "samples.csv", outdir=tmp_path, method="instinct")
    stage("find-domains", input=tmp_path / "embedding.parquet", domains=5, output=tmp_path / "plain.parquet")
    labels, found, plain = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("labels", "domains", "plain"))
    assert adjusted_rand_score(labels.label, found.domain) >= adjusted_rand_score(labels.label, plain.domain) - 0.1


def test_tight_domains_that_each_batch_bends_its_own_way_are_still_matched(tmp_path):
    """Wide domains are smoothed until they are far tighter than their batch effects."""
    shape = {"slices": 6, "spots": 6000, "features": 10_000, "depth": 300, "references": "false"}
    stage("simulate-slices", outdir=tmp_path / "data", **shape)
    stage("sliceweave", "run", input=tmp_path / "data" / "samples.csv", outdir=tmp_path)
    labels, domains = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("labels", "domains"))
    assert adjusted_rand_score(labels.label, domains.domain) > 0.95
