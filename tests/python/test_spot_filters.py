"""Spots that are left out: dead ones by default, others by a setting, and each with its reason."""

import numpy as np
import pandas as pd
import pytest
from helpers import grid, needs_shared, write_h5ad
from studies import cortex, demo_rows, read_fragments, run, saved, toy, warnings, write_fragments
from support.programs import stage


def dropped(out, sample):
    return pd.read_parquet(out / "dropped.parquet").query("sample == @sample").set_index("barcode").reason


def test_a_bubble_of_dead_spots_is_left_out_and_the_paper_preset_keeps_it(tmp_path):
    rows = demo_rows()
    spots, reads = pd.read_csv(rows[0]["positions"]), read_fragments(rows[0]["fragments"])
    dead = set(spots.barcode[np.argsort(np.hypot(spots.x - spots.x.mean(), spots.y - spots.y.mean()))[:40]])
    survives = np.random.default_rng(0).random(len(reads)) < 8 * len(spots) / len(reads)
    rows[0]["fragments"] = write_fragments(tmp_path / "bubble.tsv", reads[~reads[3].isin(dead) | survives])
    out, log = run(tmp_path, rows)
    assert set(dropped(out, "slice0").index) == dead
    assert not dead & set(pd.read_parquet(out / "domains.parquet").query("sample == 'slice0'").barcode)
    assert "40 of 320 spots are left out" in "".join(warnings(log))
    paper = {"output": tmp_path / "pca.parquet", "dropped": tmp_path / "dropped.parquet"}
    stage("tfidf-pca", *sorted(out.glob("counts/*.counts")), preset="paper", **paper)
    assert len(dropped(tmp_path, "slice0")) < 3


@needs_shared
def test_a_real_shallow_region_stays(tmp_path):
    slices = cortex("151673", "151674")
    first = slices["151673"]
    shallow, counts = (first.obs.label == "L1").to_numpy(), first.X.toarray()
    counts[shallow] = np.random.default_rng(0).binomial(counts[shallow].astype(int), 0.5)
    first.X = counts
    out, log = run(tmp_path, saved(tmp_path, slices))
    assert len(dropped(out, "151673")) < 0.05 * shallow.sum()
    assert not warnings(log)


@pytest.fixture(scope="module")
def with_mitochondrion(tmp_path_factory):
    """The demo's slices without filters, the first with fragments on chrM."""
    folder, rows = tmp_path_factory.mktemp("filters"), demo_rows()
    reads = read_fragments(rows[0]["fragments"])
    more = reads.sample(frac=0.1, random_state=0)
    more[0], more[1], more[2] = "chrM", 100, 200
    reads = pd.concat([reads, more])
    rows[0]["fragments"] = write_fragments(folder / "first.tsv", reads)
    out, _ = run(folder, rows, gtf=rows[0]["peaks"].with_name("genes.gtf"))
    quality = pd.read_parquet(out / "counts/slice0.counts/qc.parquet").set_index("barcode")
    shares = (reads[0] == "chrM").groupby(reads[3]).mean()
    assert np.allclose(quality.mitochondrial_share, shares[quality.index])
    return out, quality


@pytest.mark.parametrize(
    "setting",
    ["min_counts", "min_fragments", "min_tss_enrichment", "min_share_in_peaks", "max_mitochondrial_share"],
)
def test_each_bound_leaves_out_the_spots_beyond_it(tmp_path, with_mitochondrion, setting):
    out, quality = with_mitochondrion
    values, is_least = quality[setting[4:]], setting.startswith("min")
    bound = values.quantile(0.1 if is_least else 0.9, interpolation="nearest")
    bound = int(bound) if setting in ("min_counts", "min_fragments") else bound
    files = {"output": tmp_path / "pca.parquet", "dropped": tmp_path / "dropped.parquet"}
    stage("tfidf-pca", *sorted(out.glob("counts/*.counts")), **files, **{setting: bound})
    reasons = dropped(tmp_path, "slice0")
    assert set(reasons.index) == set(values.index[values < bound if is_least else values > bound])
    assert len(reasons) > 10 and reasons.str.endswith(setting.replace("_", "-")).all()


def test_the_imports_least_fragments_hold_with_positions_too(tmp_path, with_mitochondrion):
    out, _ = run(tmp_path, demo_rows(), settings="import-slice: {min-fragments: 300}")
    quality = pd.read_parquet(out / "counts/slice1.counts/qc.parquet")
    assert set(dropped(out, "slice1").index) == set(quality.barcode[quality.fragments < 300]) != set()


def test_a_matrix_has_a_mitochondrial_share_and_says_which_bounds_it_cannot_use(tmp_path):
    slices = toy()
    for data in slices.values():
        data.var_names = ["mt-Co1", "mt-Nd1", *data.var_names[2:]]
    counts = slices["s0"].X.toarray()
    shares = pd.Series(counts[:, :2].sum(1) / counts.sum(1), slices["s0"].obs_names)
    bound = round(float(shares.quantile(0.9)), 3) + 1e-5
    out, log = run(tmp_path, saved(tmp_path, slices), max_mitochondrial_share=bound, min_tss_enrichment=2)
    assert set(dropped(out, "s0").index) == set(shares.index[shares > bound])
    assert ["`min-tss-enrichment` has no effect" in line for line in warnings(log)] == [True]


def test_spots_that_the_import_leaves_out_are_listed_too(tmp_path):
    places, names = grid(12), [f"spot{row}" for row in range(144)]
    table = pd.DataFrame({"barcode": names, "in_tissue": 1, "x": places[:, 0], "y": places[:, 1]})
    table.loc[:2, "in_tissue"] = 0
    table.loc[143, "barcode"] = "uncounted"
    table.to_csv(tmp_path / "positions.csv", index=False)
    write_h5ad(tmp_path / "s.h5ad", np.random.default_rng(0).poisson(3, (144, 50)))
    out, _ = run(tmp_path, [{"sample": "s", "matrix": "s.h5ad", "positions": "positions.csv"}], domains=2)
    assert dropped(out, "s").to_dict() == dict.fromkeys(names[:3], "off the tissue") | {
        "spot143": "no position",
        "uncounted": "on the tissue, but not in the matrix",
    }


def test_settings_without_effect_are_named_in_the_log_and_the_report(tmp_path):
    settings = """
        train: {stage2-steps: 7, reach: 1}
        score-motifs: {backgrounds: 9}
        import-slice: {rna-layer: counts, bin-size: 20}
        tfidf-pca: {min-share: 0.2, components: 20}
    """
    out, log = run(tmp_path, saved(tmp_path, toy()), settings=settings, seed=3)
    idle = ["backgrounds", "bin-size", "bin-size", "min-share", "rna-layer", "stage2-steps"]
    assert sorted(line.split("`")[1] for line in warnings(log)) == idle
    assert all(f"the setting `{name}`" in (out / "report.html").read_text() for name in idle)
