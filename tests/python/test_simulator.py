"""`simulate-slices` against the figures of the INSTINCT paper's simulation."""

import anndata
import numpy as np
import pandas as pd
import pytest
from support.programs import stage

FIVE, EIGHT = [300, 500, 350, 400, 450], [325, 325, 400, 400, 400, 50, 50, 50]


def simulated(folder, **flags):
    stage("simulate-slices", outdir=folder, **flags)
    return [anndata.read_h5ad(folder / name) for name in pd.read_csv(folder / "samples.csv").matrix]


@pytest.mark.filterwarnings("error")
def test_depth_and_sparsity_are_the_papers(tmp_path):
    (data,) = simulated(tmp_path, spots=200, slices=1)
    assert data.n_vars == 169_221
    assert data.X.sum(1).mean() == pytest.approx(150_000, rel=0.1)
    assert 30_000 < data.X.nnz / data.n_obs < 45_000


@pytest.mark.parametrize(
    ("scenario", "sizes"),
    [
        (1, [FIVE] * 3),
        (5, [FIVE, FIVE, [300, 500, 350, 450]]),
        (6, [[300, 25, 350, 400, 450], [300, 350, 400, 450], [300, 350, 400, 450]]),
        (7, [EIGHT] * 3),
        (10, [EIGHT] * 3),
    ],
)
def test_domain_sizes(tmp_path, scenario, sizes):
    slices = simulated(tmp_path, scenario=scenario, features=50)
    assert [data.obs.domain.value_counts().sort_index().tolist() for data in slices] == sizes
    assert [data.obs.label.nunique() for data in slices] == [len(own) for own in sizes]


def test_crops_of_scenario_4(tmp_path):
    xs = [data.obsm["spatial"][:, 0] for data in simulated(tmp_path, scenario=4, features=50)]
    assert [(len(x), x.min(), x.max()) for x in xs] == [(1600, 10, 49), (1600, 5, 44), (1600, 0, 39)]


@pytest.mark.parametrize("depth", [30, 20_000])
def test_any_size_and_depth_at_any_thread_count(tmp_path, depth):
    flags = {"spots": 777, "slices": 4, "features": 900, "depth": depth, "modality": "genes"}
    slices = simulated(tmp_path / "one", threads=1, **flags)
    assert [data.shape for data in slices] == [(777, 900)] * 4
    assert [data.X.sum(1).mean() for data in slices] == pytest.approx([depth] * 4, rel=0.05)
    simulated(tmp_path / "two", threads=2, **flags)
    assert (tmp_path / "one" / "slice3.h5ad").read_bytes() == (tmp_path / "two" / "slice3.h5ad").read_bytes()


def test_a_study_has_its_planted_differences_and_its_growing_domain(tmp_path):
    flags = {"conditions": 2, "subjects": 1, "sections": 2, "subject_effect": 0, "fold_change": 4, "growth": 2}
    slices = simulated(tmp_path, features=400, depth=1000, modality="genes", **flags)
    sheet, planted = pd.read_csv(tmp_path / "samples.csv"), pd.read_csv(tmp_path / "differences.csv")
    assert list(sheet.condition) == ["control"] * 2 + ["treated"] * 2 and sheet.subject.nunique() == 2
    assert [(data.obs.domain == "domain0").sum() for data in slices] == pytest.approx([300, 300, 600, 600], rel=0.05)
    for domain, expected in [("domain2", planted.log2_fold_change), ("domain1", 0)]:
        means = [data[data.obs.domain == domain].to_df().mean()[planted.feature] for data in slices]
        assert np.median(np.abs(np.log2(sum(means[2:]) / sum(means[:2])).values - expected)) < 0.2


def test_the_demos_slices_are_what_its_settings_give(tmp_path, demo_data):
    stage("simulate-slices", config=demo_data / "simulation.yaml", outdir=tmp_path)
    for name in ["samples.csv", "simulation.yaml", "slice2.spots.csv", "slice2.peaks.bed"]:
        assert (tmp_path / name).read_bytes() == (demo_data / name).read_bytes(), name
