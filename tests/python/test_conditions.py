"""`compare-conditions` against edgeR and plain sums, and on the designs that labs really have."""

import shutil

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import needs_shared, refused, write, write_h5ad
from support import conditions
from support.conditions import agreement, compare, discoveries, edger, import_slices, simulate
from support.programs import REFERENCE, stage

needs_edger = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with edgeR")
GENES, SPOTS = 1500, 24


def small_study(folder, rows, change=lambda row, rates: None, seed=0):
    """A slice for each `condition,subject,batch`. `change` edits its two domains' rates; NaN is not measured."""
    random = np.random.default_rng(seed)
    design = pd.DataFrame([f"{row},,".split(",")[:3] for row in rows], columns=["condition", "subject", "batch"])
    design.insert(0, "sample", [f"s{number}" for number in range(len(rows))])
    usual = 3 * random.lognormal(0, 0.7, GENES)
    effects = {name: random.lognormal(0, 0.2, GENES) for name in design.subject.unique()}
    effects |= {f"batch {name}": random.lognormal(0, 0.5, GENES) for name in design.batch.unique()}
    for row in design.itertuples():
        rates = np.tile(usual * effects[row.subject] * effects[f"batch {row.batch}"] * random.uniform(0.5, 2), (2, 1))
        sizes = change(row, rates) or [SPOTS, SPOTS]
        measured, domains = np.flatnonzero(~np.isnan(rates[0])), np.repeat([0, 1], sizes)
        counts = random.poisson(rates[domains][:, measured])
        write_h5ad(
            folder / f"{row.sample}.h5ad", counts, [f"gene{own}" for own in measured], domain=domains.astype(str)
        )
    design.assign(matrix=design["sample"] + ".h5ad").to_csv(folder / "samples.csv", index=False)
    import_slices(folder / "samples.csv", folder)
    return folder / "samples.csv"


def numbers(table):
    return set(table.feature.str.removeprefix("gene").astype(int))


def raise_fifty(row, rates):
    rates[0, :50] *= 4 if row.condition == "b" else 1


@needs_edger
@pytest.mark.parametrize(
    ("rows", "formula"),
    [
        ("a,1 a,1 a,2 a,3 b,4 b,5 b,5 b,6", "~condition"),
        ("a,1 a,2 a,3 a,4 b,1 b,2 b,3 b,4", "~subject+condition"),
        ("a,1 a,2 a,3 a,4 b,1 b,2 b,3 b,5", "~subject+condition"),
        ("a,1,x a,2,x a,3,x a,4,y b,5,x b,6,y b,7,y b,8,y", "~batch+condition"),
        ("a,1 b,2 b,3 b,4", "~condition"),
    ],
)
def test_it_agrees_with_edger_on_the_pseudobulk_as_it_comes(tmp_path, rows, formula):
    ours = compare(tmp_path, small_study(tmp_path, rows.split(), raise_fifty))
    (theirs,), _ = edger([tmp_path / "pseudobulk" / "0"], formula)
    changes, log_p = agreement(ours[ours.group == "0"], theirs)
    assert changes > 0.99 and log_p > 0.98
    found = numbers(discoveries(ours[ours.group == "0"]))
    assert len(found & set(range(50))) >= (theirs.FDR[[f"gene{own}" for own in range(50)]] < 0.05).sum() - 2
    assert discoveries(ours[ours.group == "1"]).empty


@needs_edger
@needs_shared
def test_it_agrees_with_edger_on_patients(tmp_path):
    sheet = REFERENCE / "data/her2st-cohort/samples.csv"
    import_slices(sheet, tmp_path, "label")
    pd.read_csv(sheet).assign(condition=["a", "b"] * 4).to_csv(tmp_path / "design.csv", index=False)
    ours = compare(tmp_path, tmp_path / "design.csv")
    changes, log_p = agreement(ours[ours.group == "all"], edger([tmp_path / "pseudobulk/all"])[0][0])
    assert changes > 0.99 and log_p > 0.98


def test_the_pseudobulk_has_each_subjects_sums_under_names_that_r_keeps(tmp_path):
    sheet = small_study(tmp_path, ["1 µM,m/1", "1 µM,m/1", "1 µM,m_1", '-/-,"2"', "-/-,3"])
    groups = pd.read_parquet(tmp_path / "groups.parquet")
    groups.assign(group=groups.group.map({"0": "../L 1", "1": "../l/1"})).to_parquet(tmp_path / "groups.parquet")
    found = compare(tmp_path, sheet, baseline="-/-")
    assert set(zip(found.condition, found.baseline, found.condition_subjects, strict=True)) == {("1 µM", "-/-", 2)}
    files = pd.read_csv(tmp_path / "pseudobulk/files.tsv", sep="\t").set_index(["group", "content"]).file
    assert files.str.lower().is_unique and files.str.fullmatch(r"\w+\.\w+\.tsv").all()
    counts, design = (
        pd.read_csv(tmp_path / "pseudobulk" / files["../l/1", name], sep="\t", index_col=0)
        for name in ("counts", "design")
    )
    assert list(counts) == list(design.index) and design.index.is_unique
    assert design.index.str.fullmatch("[A-Za-z][A-Za-z0-9_]*").all()
    assert list(design.subject) == ['"2"', "3", "m/1", "m_1"] and list(design.spots) == [SPOTS, SPOTS, 2 * SPOTS, SPOTS]
    sections = anndata.concat([anndata.read_h5ad(tmp_path / f"s{own}.h5ad")[SPOTS:] for own in (0, 1)], index_unique="")
    assert (counts.iloc[:, 2] == sections.to_df().sum()).all()


def test_sections_of_one_subject_are_no_replicates(tmp_path):
    sheet = small_study(tmp_path, ["a,1", "a,1", "a,1", "b,2", "b,2", "b,2"], raise_fifty)
    flags = conditions.flags_to_compare(tmp_path, sheet)
    assert "no replicates" in stage("compare-conditions", *tmp_path.glob("*.slice"), **flags)
    found, shares = pd.read_parquet(flags["output"]), pd.read_parquet(flags["abundance"])
    assert list(shares) == [name for name in found if name != "feature"] and len(shares) == 2
    assert all(table[["p", "adjusted_p"]].isna().all(axis=None) for table in (found, shares))
    changes = found[found.group == "0"].set_index("feature").log2_fold_change
    assert changes[[f"gene{own}" for own in range(50)]].median() == pytest.approx(2, abs=0.25)


def test_a_study_with_few_pairs_uses_every_subject(tmp_path):
    found = compare(tmp_path, small_study(tmp_path, ["a,1", "b,1", "a,2", "a,3", "a,4", "b,5", "b,6"], raise_fifty))
    assert set(zip(found.condition_subjects, found.baseline_subjects, strict=True)) == {(3, 4)}
    hits = numbers(discoveries(found[found.group == "0"]))
    assert len(hits & set(range(50))) >= 48 and len(hits) <= 55


def test_each_of_three_conditions_is_compared_and_slices_of_none_are_not(tmp_path):
    def change(row, rates):
        rates[:, :100] *= 25 if row.condition == "10" else 1
        rates[:, 300:320] *= row.condition != "0.5"

    rows = ["10,1", "10,2", "10,3", "0,4", "0.0,5", "0,6", "0.5,7", "0.5,8", "0.5,9", ",10"]
    found = compare(tmp_path, small_study(tmp_path, rows, change), baseline=0).query("group == 'all'")
    assert set(found.baseline) == {"0"} and set(found.baseline_subjects) == {3}
    raised, silenced = (found[found.condition == name] for name in ("10", "0.5"))
    # The raised genes take over half of the counts, yet the others do not seem to fall.
    assert set(range(100)) <= numbers(discoveries(raised)) and len(discoveries(raised)) <= 111
    assert set(range(300, 320)) <= numbers(discoveries(silenced).query("-20 < log2_fold_change < -5"))


def test_a_gene_is_tested_only_where_it_was_measured(tmp_path):
    def change(row, rates):
        rates[:, :100] = np.nan if row.sample in ("s1", "s4") else rates[:, :100]
        rates[:, 100:110] = np.nan if row.condition == "b" else rates[:, 100:110]

    found = compare(tmp_path, small_study(tmp_path, ["a,1", "a,1", "a,2", "a,3", "b,4", "b,5", "b,6"], change))
    partly = found[(found.group == "all") & found.feature.isin([f"gene{own}" for own in range(110)])]
    assert discoveries(found).empty and numbers(partly) == set(range(100))
    assert set(zip(partly.condition_subjects, partly.baseline_subjects, strict=True)) == {(2, 3)}
    assert abs(partly.log2_fold_change.mean()) < 0.08 and scipy.stats.kstest(partly.p, "uniform").pvalue > 0.01
    whole, gaps = (
        pd.read_csv(tmp_path / f"pseudobulk/all.{name}.tsv", sep="\t") for name in ("counts", "partly-measured")
    )
    assert (len(whole), len(gaps)) == (GENES - 110, 110) and whole.notna().all(axis=None)


@pytest.mark.parametrize(("lacking", "subjects"), [({"4"}, {2}), ({"4", "5", "6"}, set())])
def test_a_domain_that_subjects_lack_is_compared_without_them(tmp_path, lacking, subjects):
    def change(row, rates):
        return [SPOTS, int(row.subject) % 2 if row.subject in lacking else SPOTS]

    found = compare(tmp_path, small_study(tmp_path, ["a,1", "a,2", "a,3", "b,4", "b,5", "b,6"], change))
    assert set(found.condition_subjects[found.group == "1"]) == subjects and discoveries(found).empty
    shares = pd.read_parquet(tmp_path / "abundance.parquet").set_index("group")
    assert (shares.adjusted_p["1"] < 0.05) == (not subjects) and shares.log2_fold_change["1"] < 0


def test_the_last_subject_of_a_side_does_not_stand_for_its_condition(tmp_path):
    def change(row, rates):
        rates[1, :50] *= 20 if row.subject == "4" else 1
        return [SPOTS, 0 if row.subject in "56" else SPOTS]

    found = compare(tmp_path, small_study(tmp_path, ["a,1", "a,2", "a,3", "b,4", "b,5", "b,6"], change))
    assert found.groupby("group").p.count().astype(bool).to_dict() == {"0": True, "1": False, "all": True}


def test_null_studies_have_uniform_p_values_and_no_discovery(tmp_path):
    for seed in range(2):
        folder = tmp_path / str(seed)
        import_slices(sheet := simulate(folder, differences=0, growth=1, spots=200, seed=seed), folder)
        found = compare(folder, sheet)
        assert 0.03 < (found.p < 0.05).mean() < 0.065 and discoveries(found).empty
        assert discoveries(pd.read_parquet(folder / "abundance.parquet")).empty


def test_the_demos_study_gives_what_was_planted(study):
    results, planted = study / "results", pd.read_csv(study / "differences.csv")
    spots = pd.read_parquet(results / "domains.parquet").merge(pd.read_csv(study / "slice0.spots.csv"), on="barcode")
    domain = spots[spots["sample"] == "slice0"].groupby("domain_y").domain_x.agg(lambda own: str(own.mode()[0]))
    found = discoveries(pd.read_parquet(results / "differences.parquet")).query(f"group == '{domain.domain2}'")
    # The common peaks' edges are a little wider than the planted ones'.
    place = lambda names: names.str.extract(r"(.*):(\d+)").apply(lambda own: (own[0], int(own[1]) // 5000), axis=1)  # noqa: E731
    is_planted = place(found.feature).isin(set(place(planted.feature)))
    assert is_planted.sum() > 0.6 * len(planted) and is_planted.mean() > 0.9
    shares = pd.read_parquet(results / "abundance.parquet").set_index("group")
    assert shares.log2_fold_change.idxmax() == domain.domain0
    assert len(discoveries(pd.read_parquet(results / "gene-differences.parquet"))) > 20
    for name, column in [
        ("motif-differences", "feature"),
        ("difference-terms", "term"),
        ("difference-motif-enrichment", "name"),
    ]:
        best = pd.read_parquet(results / f"{name}.parquet").sort_values("p").iloc[0]
        assert best.group == domain.domain2 and "treated" in best[column] and best.adjusted_p < 0.01, name
    assert "warning" not in (results / "run.log").read_text()


@pytest.mark.parametrize("from_peaks", [True, False])
def test_enhancers_of_one_condition_are_among_the_differences(tmp_path, from_peaks):
    sheet, centres = conditions.with_enhancers(tmp_path, from_peaks)
    stage("sliceweave", "run", input=sheet, outdir=tmp_path / "results")
    assert conditions.enhancers_found(tmp_path / "results", centres) >= 95


def plan(folder, rows, **flags):
    lines = [f"s{number},s{number}.h5ad,{row}\n" for number, row in enumerate(rows.split())]
    sheet = write(folder / "samples.csv", "sample,matrix,condition,subject,batch\n" + "".join(lines))
    return {"input": sheet, "outdir": folder / "out"} | flags


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        ("a,1,x a,2,x b,3,y b,4,y", {}, '"b" is confounded with `batch`'),
        ("a,1,w a,2,x b,3,y b,4,z", {}, "confounded"),
        ("a,1,x b,1,y a,2,x b,2,y", {}, "confounded"),
        ("a,1,x a,2, b,3,x b,4,y", {}, '"s1" has no `batch`'),
        ("Tumour tumour normal normal", {}, "letter case"),
        ("a a b b", {"baseline": "c"}, '"c" is not among the conditions .*"a", "b"'),
    ],
)
def test_a_wrong_design_is_refused_in_the_plan(tmp_path, rows, flags, cause):
    refused(cause, "sliceweave", "plan", **plan(tmp_path, rows, **flags))


def test_a_baseline_without_conditions_is_said_to_be_idle(tmp_path):
    assert "`baseline` has no effect" in stage("sliceweave", "plan", **plan(tmp_path, ",1 ,2", baseline="a"))


@pytest.mark.parametrize("seed", range(3))
def test_p_is_calibrated_with_subjects_in_two_batches_beside_subjects_in_one(tmp_path, seed):
    def widen_batches(row, rates):
        rates *= np.random.default_rng(1).lognormal(0, 0.8, GENES) * 0.4 if row.batch == "y" else 1

    rows = [f"a,{own},{'xy'[own // 2]}" for own in range(4) for _ in range(2)]
    rows += [f"b,{own},{batch}" for own in range(4, 8) for batch in "xy"]
    found = compare(tmp_path, small_study(tmp_path, rows, widen_batches, seed))
    assert discoveries(found).feature.nunique() <= 1 and 0.035 < (found.p < 0.05).mean() < 0.065
