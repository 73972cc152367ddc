"""Integration keeps what differs between conditions, in the adjusted values and in the domains."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import needs_shared, read_values, write
from support.programs import REFERENCE, stage

CONDITIONS = {"a": "control", "b": "control", "c": "treated", "d": "treated"}


def raised(data, rows, columns, factor):
    """Adds Poisson counts, so that these features' shares rise by about the factor in these spots."""
    counts, data = data.X.toarray(), data.copy()
    usual = np.outer(counts.sum(axis=1)[rows], counts[rows][:, columns].sum(axis=0) / counts[rows].sum())
    counts[np.ix_(rows, columns)] += np.random.default_rng(0).poisson((factor - 1) * usual)
    data.X = scipy.sparse.csr_matrix(counts)
    return data


def run(folder, slices, conditions=True, **flags):
    """The spots' domains, with their labels."""
    folder.mkdir(exist_ok=True)
    for name, data in slices.items():
        data.write_h5ad(folder / f"{name}.h5ad")
    rows = "".join(f"{name},{name}.h5ad,{CONDITIONS[name] * conditions}\n" for name in slices)
    stage(
        "sliceweave", "run", input=write(folder / "s.csv", "sample,matrix,condition\n" + rows), outdir=folder, **flags
    )
    labels = pd.read_parquet(folder / "labels.parquet").label
    return pd.read_parquet(folder / "domains.parquet").assign(
        label=labels, treated=lambda own: own["sample"].isin(["c", "d"])
    )


def domain_means(folder, slices):
    """Slices by domains by features: the mean adjusted values, and the mean shares."""
    adjusted, shares = [], []
    for name, data in slices.items():
        values = folder / "adjusted" / f"{name}.values"
        own = data[pd.read_parquet(values / "spots.parquet").barcode]
        table = pd.DataFrame(read_values(values), own.obs_names, pd.read_parquet(values / "features.parquet").id)
        sums = own.to_df().groupby(own.obs.domain, observed=True).sum()
        adjusted.append(table.reindex(columns=data.var_names).groupby(own.obs.domain, observed=True).mean())
        shares.append(sums.div(sums.sum(axis=1), axis=0))
    return np.array(adjusted), np.array(shares)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Four slices with batch effects. 60 genes are doubled everywhere, and 60 tripled in the first domain."""
    folder = tmp_path_factory.mktemp("simulated")
    shape = {"slices": 4, "spots": 1000, "features": 1500, "depth": 1000, "modality": "genes"}
    stage("simulate-slices", independent_effects="true", references="false", outdir=folder, **shape)
    slices = dict(zip(CONDITIONS, map(anndata.read_h5ad, sorted(folder.glob("*.h5ad"))), strict=True))
    common = np.flatnonzero(np.all([data.X.sum(axis=0).A1 > 100 for data in slices.values()], axis=0))
    genes, planted = np.random.default_rng(0).permutation(common), dict(slices)
    for name in "cd":
        is_first = (slices[name].obs.domain == slices[name].obs.domain.min()).to_numpy()
        planted[name] = raised(raised(slices[name], np.ones_like(is_first), genes[:60], 2), is_first, genes[60:120], 3)
    return planted, genes


def fold_changes(means):
    return np.log2((means[2:].sum(axis=0) + 1e-9) / (means[:2].sum(axis=0) + 1e-9))


def test_adjusted_values_keep_effects_and_lose_the_batch_effect(simulated, tmp_path):
    slices, genes = simulated
    run(tmp_path, slices, adjusted=True)
    kept, shares = domain_means(tmp_path, slices)
    run(tmp_path, slices, conditions=False, adjusted=True)
    plain, _ = domain_means(tmp_path, slices)
    for place in (np.s_[:, genes[:60]], np.s_[0, genes[60:120]], np.s_[1:, genes[60:120]]):
        assert fold_changes(kept)[place].mean() == pytest.approx(fold_changes(shares)[place].mean(), abs=0.1)
    assert abs(fold_changes(plain)[:, genes[:60]].mean()) < 0.2 < 0.6 < fold_changes(kept)[:, genes[:60]].mean()
    gaps = [np.abs(own[::2] - own[1::2])[..., genes].sum() / own[..., genes].sum() for own in (kept, plain, shares)]
    print("Gaps between slices of one condition, with conditions, without, and raw:", gaps)
    assert gaps[0] < 1.2 * gaps[1] and gaps[0] < 0.2 * gaps[2]


def test_spatialign_keeps_effects_unless_it_runs_as_published(simulated, tmp_path):
    slices, genes = simulated
    flags = {
        "method": "spatialign",
        "adjusted": True,
        "config": write(tmp_path / "s.yaml", "train: {epochs: 8, hidden: 64}"),
    }
    found = []
    for conditions, preset in ((True, {}), (True, {"preset": "paper"}), (False, {"preset": "paper"})):
        run(tmp_path, slices, conditions, **flags, **preset)
        found.append(domain_means(tmp_path, slices)[0])
    logged = [
        np.log1p(1e4 * own.X.toarray() / own.X.sum(axis=1).A).mean(axis=0, keepdims=True) for own in slices.values()
    ]
    expected = fold_changes(np.array(logged))[0, genes[:60]].mean()
    assert np.nanmean(fold_changes(found[0].mean(axis=1))[genes[:60]]) > 0.8 * expected > 0.2
    np.testing.assert_array_equal(found[1], found[2])


@needs_shared
def test_a_changed_layer_stays_one_domain_and_a_new_region_keeps_its_own(tmp_path):
    slices = {name: anndata.read_h5ad(REFERENCE / f"data/dlpfc/15167{3 + own}.h5ad") for own, name in enumerate("abcd")}
    genes = np.random.default_rng(0).permutation(np.argsort(-slices["a"].X.sum(axis=0).A1)[:1000])
    for name in "cd":
        labels, places = slices[name].obs.label.astype(object).to_numpy(), slices[name].obsm["spatial"]
        distances = np.linalg.norm(places - np.median(places[labels == "L3"], axis=0), axis=1)
        labels[np.argsort(np.where(labels == "L3", distances, np.inf))[:200]] = "new"
        slices[name] = raised(raised(slices[name], labels == "L5", genes[:100], 4), labels == "new", genes[100:200], 5)
        slices[name].obs["label"] = pd.Categorical(labels)

    def overlap(spots):
        return pd.crosstab(spots.domain, spots.treated[spots.label == "L5"], normalize="columns").min(axis=1).sum()

    spots = run(tmp_path, slices)
    is_new, is_found = spots.label == "new", spots.domain == spots.domain[spots.label == "new"].mode()[0]
    assert overlap(spots) > 0.85 and (is_new & is_found).sum() > 0.8 * (is_new | is_found).sum()
    sheet, placed = write(tmp_path / "new.csv", "sample,matrix\nd,d.h5ad\n"), tmp_path / "placed"
    stage("sliceweave", "apply", model=tmp_path / "model.safetensors", input=sheet, outdir=placed)
    is_changed = pd.read_parquet(placed / "labels.parquet").label == "L5"
    assert pd.read_parquet(placed / "domains.parquet").novel[is_changed].mean() < 0.05
    assert overlap(run(tmp_path, slices, conditions=False)) < 0.1
