"""Markers against Scanpy and SciPy, and gene sets against SciPy."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse
import scipy.stats
from helpers import imported, needs_shared, read_values, refused, write, write_h5ad
from support.programs import REFERENCE, stage
from support.tables import SPOT_COLUMNS, count_folders, read_counts


def markers(folders, groups, folder, **flags):
    stage("find-markers", *folders, groups=groups, output=folder / "m.parquet", **flags)
    return pd.read_parquet(folder / "m.parquet")


def all_tests(folders, groups, folder, **flags):
    markers(folders, groups, folder, all_tests=folder / "all.parquet", **flags)
    return pd.read_parquet(folder / "all.parquet")


def kept_counts(run):
    spots = pd.concat(pd.read_parquet(folder / "spots.parquet", columns=SPOT_COLUMNS) for folder in count_folders(run))
    keys = [
        pd.MultiIndex.from_frame(table[["sample", "barcode"]])
        for table in (spots, pd.read_parquet(run / "domains.parquet"))
    ]
    return scipy.sparse.vstack([read_counts(folder) for folder in count_folders(run)]).tocsr()[
        keys[0].get_indexer(keys[1])
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["dlpfc", "scenario-6"])
def test_the_paper_preset_equals_scanpy(results, name, tmp_path):
    run = results(name)
    domains = pd.read_parquet(run / "domains.parquet").domain.astype(str).astype("category")
    data = anndata.AnnData(
        kept_counts(run).astype(np.float64), var=pd.read_parquet(run / "peaks.parquet")[["id"]].set_index("id")
    )
    weights = np.ones(data.n_vars)
    if name != "dlpfc":
        data = data[:, data.X.getnnz(axis=0) >= int(0.03 * data.n_obs)].copy()
        weights = (data.X.getnnz(axis=1) > 0).sum() / data.X.sum(axis=0).A1
    # One division, so that equal ratios tie.
    shares = data.X.data / np.repeat(data.X.sum(axis=1).A1, np.diff(data.X.indptr))
    data.X.data = np.log1p(1e4 * weights[data.X.indices] * shares)
    data.obs["domain"] = domains.array
    scanpy.tl.rank_genes_groups(data, "domain", method="wilcoxon")
    expected = scanpy.get.rank_genes_groups_df(data, None).set_index(["group", "names"])
    found = all_tests(count_folders(run), run / "domains.parquet", tmp_path, preset="paper")
    assert len(found) == len(expected)
    expected = expected.loc[list(zip(found.group, found.feature_id, strict=True))]
    for own, theirs in {
        "statistic": "scores",
        "log2_fold_change": "logfoldchanges",
        "p": "pvals",
        "adjusted_p": "pvals_adj",
    }.items():
        assert np.allclose(found[own], expected[theirs], rtol=1e-4, atol=1e-4), own


@needs_shared
def test_myelin_marks_the_white_matter(results, tmp_path):
    found = markers(count_folders(results("dlpfc")), results("dlpfc") / "labels.parquet", tmp_path)
    assert {"MBP", "PLP1"} & set(found[found.group == "WM"].feature[:5])


@pytest.mark.parametrize("name", ["dlpfc", "marrow-spots", "scenario-6"])
def test_random_domains_in_unequal_shares_have_no_markers_unless_pooled(results, name, tmp_path):
    spots, random = pd.read_parquet(results(name) / "domains.parquet"), np.random.default_rng(0)
    for rows in spots.groupby("sample").indices.values():
        spots.loc[rows, "domain"] = random.choice(6, len(rows), p=random.dirichlet([0.7] * 6)).astype(np.int32)
    spots.to_parquet(tmp_path / "random.parquet")
    assert markers(count_folders(results(name)), tmp_path / "random.parquet", tmp_path).empty
    pooled = markers(count_folders(results(name)), tmp_path / "random.parquet", tmp_path, within_slices=False)
    assert not pooled.empty or name == "scenario-6"
    assert set(markers(count_folders(results(name)), tmp_path / "random.parquet", tmp_path, by="slice").group) <= set(
        spots["sample"]
    )


def test_slices_one_at_a_time_give_the_tests_of_all_together(demo, tmp_path):
    """A share of the spots that rounds to none filters nothing, but needs all slices in memory."""
    found = [all_tests(count_folders(demo), demo / "domains.parquet", tmp_path, min_share=least) for least in (0, 1e-9)]
    pd.testing.assert_frame_equal(*found, rtol=1e-9)


def test_the_rank_sum_test_takes_values_as_they_are(demo, tmp_path):
    folders = sorted((demo / "gene-scores").iterdir())
    values, domains = (
        np.concatenate([read_values(folder) for folder in folders]),
        pd.read_parquet(demo / "domains.parquet").domain,
    )
    found = all_tests(folders, demo / "domains.parquet", tmp_path, within_slices=False)
    own = found[found.group == "1"].set_index("feature").loc[pd.read_parquet(folders[0] / "features.parquet").name]
    assert np.allclose(
        own.statistic, scipy.stats.ranksums(values[domains == 1], values[domains != 1]).statistic, atol=1e-6
    )


def test_paired_rna_may_lack_spots_and_differ_in_genes(demo, tmp_path):
    spots, random = pd.read_parquet(demo / "domains.parquet"), np.random.default_rng(0)
    for number, (name, own) in enumerate(spots.groupby("sample")):
        counts = random.poisson(3, (len(own), 30))
        counts[:, 9] += 9 * (own.domain == 2).to_numpy()
        genes, barcodes = [f"g{gene}" for gene in range(30)], own.barcode.str.removesuffix("-1").tolist()
        imported(
            tmp_path,
            name,
            matrix=write_h5ad(tmp_path / "rna.h5ad", counts[:9:-1, number:], genes[number:], barcodes[:9:-1]),
        )
    found = markers(sorted(tmp_path.glob("*.slice")), demo / "domains.parquet", tmp_path)
    assert found[found.feature == "g9"].group.tolist() == ["2"] and found[found.group == "2"].feature.tolist() == ["g9"]


def check_terms(terms, found, tested, path, annotated_only=True):
    lines = (line.rstrip("\n").split("\t") for line in path.read_text().splitlines())
    sets = {name: set(map(str.upper, genes)) for name, _, *genes in lines}
    names = tested.name.str.upper()
    sets = {name: set(tested.id[names.isin(genes)]) for name, genes in sets.items()}
    sets = {name: genes for name, genes in sets.items() if genes}
    universe = set.union(*sets.values()) if annotated_only else set(tested.id)
    for group, own in terms.groupby("group"):
        chosen = set(found.feature_id[found.group == group]) & universe
        overlaps, sizes = np.transpose([(len(genes & chosen), len(genes)) for genes in sets.values()])
        p = scipy.stats.hypergeom.sf(overlaps - 1, len(universe), sizes, len(chosen))
        expected = pd.DataFrame(
            {"p": p, "adjusted_p": scipy.stats.false_discovery_control(p), "overlap": overlaps}, list(sets)
        )
        assert len(own) == (overlaps > 0).sum()
        assert np.allclose(own[list(expected)], expected.loc[own.term], rtol=1e-7, atol=1e-300)


@needs_shared
def test_hallmark_sets_equal_the_hypergeometric_test(results, tmp_path):
    run, path = results("dlpfc"), REFERENCE / "data/reference/gmt/h.all.v7.0.symbols.gmt"
    files = {"markers": run / "markers.parquet", "tested": run / "tested.parquet", "output": tmp_path / "t.parquet"}
    for flags in ({}, {"preset": "paper"}):
        stage("enrich-terms", gene_sets=path, **files, **flags)
        check_terms(*(pd.read_parquet(files[name]) for name in ("output", "markers", "tested")), path, not flags)
    refused("not among those tested", "enrich-terms", gene_sets=write(tmp_path / "x.gmt", "a\tb\tnone\n"), **files)


def test_each_planted_term_ranks_first_in_its_domain(demo, demo_data):
    terms, found, tested = (
        pd.read_parquet(demo / f"{name}.parquet") for name in ("terms", "gene-markers", "tested-genes")
    )
    check_terms(terms, found, tested, demo_data / "gene-sets.gmt")
    assert terms.groupby("group").term.first().to_dict() == {str(kind): f"type{kind} genes" for kind in range(5)}


def grouped(folder, counts, groups, features=None):
    """Imports the counts as `s.slice`, and writes their groups."""
    spots = imported(folder, matrix=write_h5ad(folder / "m.h5ad", counts, features))[1].reset_index()
    spots[SPOT_COLUMNS].assign(domain=np.asarray(groups, int)).to_parquet(folder / "d.parquet")
    return [folder / "s.slice"], folder / "d.parquet", folder


def test_genes_that_could_be_no_markers_are_not_in_the_universe(tmp_path):
    """Of 3,000 genes, 500 are expressed, 1,000 have one count and the rest none. One set lists them all."""
    random, groups = np.random.default_rng(0), np.arange(400) % 2
    counts = np.zeros((400, 3000))
    counts[:, :500] = random.poisson(np.where(np.outer(groups, np.arange(500) < 100), 4, 2))
    counts[random.integers(0, 400, 1000), np.arange(500, 1500)] = 1
    markers(*grouped(tmp_path, counts, groups), tested=tmp_path / "tested.parquet")
    assert len(pd.read_parquet(tmp_path / "tested.parquet")) == 500
    sets = {f"decoy{number}": random.choice(500, 50, replace=False) for number in range(40)} | {"planted": range(30)}
    for tested, every in ((tmp_path / "tested.parquet", range(3000)), (tmp_path / "s.slice", range(1500, 3000))):
        lines = (
            "\t".join([name, "", *(f"gene{own}" for own in genes)]) for name, genes in (sets | {"all": every}).items()
        )
        files = {"markers": tmp_path / "m.parquet", "gene_sets": write(tmp_path / "s.gmt", "\n".join(lines))}
        stage("enrich-terms", **files, tested=tested, output=tmp_path / "t.parquet")
        terms = pd.read_parquet(tmp_path / "t.parquet").query("group == '1'").reset_index()
        assert terms.term[0] == "planted" and terms.p[0] < 1e-15 and (terms.p[1:] < 0.05).mean() < 0.1


@needs_shared
@pytest.mark.parametrize(
    ("path", "kept", "share"),
    [
        ("dlpfc/151673", (0.5, 0.5), 0.5),
        ("dlpfc/151673", (0.1, 0.1), 0.1),
        ("dlpfc/151673", (0.05, 0.5), 0.9),
        ("marrow-spots/D5", (0.1, 0.1), 0.5),
    ],
)
def test_depth_alone_makes_no_markers(tmp_path, path, kept, share):
    data, random = anndata.read_h5ad(REFERENCE / f"data/{path}.h5ad"), np.random.default_rng(0)
    is_thinned, counts = random.random(data.n_obs) < share, scipy.sparse.csr_matrix(data.X)
    chances = np.where(is_thinned, random.uniform(*kept, data.n_obs), 1)
    counts.data = random.binomial(counts.data.astype(int), np.repeat(chances, np.diff(counts.indptr)))
    inputs = grouped(tmp_path, counts.toarray(), is_thinned, list(data.var_names))
    assert len(markers(*inputs)) <= 2
    assert len(markers(*inputs, within_slices=False)) > 0.3 * data.n_vars or kept[0] != 0.5


@pytest.mark.parametrize("are_scores", [False, True])
def test_p_is_calibrated_and_planted_markers_are_found_whatever_a_domains_depth(tmp_path, are_scores):
    """Three domains differ tenfold in depth. Each has 20 genes raised threefold, and 20 lowered to make room."""
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [100, 300, 600])
    shares = np.tile(np.r_[np.full(120, 4.0), random.lognormal(0, 1.5, 1880)], (1000, 1))
    for group in range(3):
        shares[groups == group, 20 * group : 20 * group + 20] = 12
        shares[:, 60 + 20 * group : 80 + 20 * group] = np.where(groups == group, 1, 9)[:, None]
    depths = np.array([0.1, 1, 0.3])[groups] * random.lognormal(0, 0.4, 1000)
    counts = random.poisson(depths[:, None] * shares * random.gamma(2, 0.5, shares.shape))
    peaks = [f"chr1:{300_000 * gene + 10_000}-{300_000 * gene + 10_500}" for gene in range(2000)]
    folders, *rest = grouped(tmp_path, counts, groups, peaks if are_scores else None)
    if are_scores:
        lines = (
            f'chr1\t.\tgene\t{300_000 * gene + 10_001}\t{300_000 * gene + 11_000}\t.\t+\t.\tgene_id "gene{gene}";\n'
            for gene in range(2000)
        )
        stage("score-genes", gtf=write(tmp_path / "g.gtf", "".join(lines)), slice=folders[0], output=tmp_path / "v")
        folders = [tmp_path / "v"]
    tests = all_tests(folders, *rest).assign(gene=lambda own: own.feature.str[4:].astype(int))
    for _, null in tests.query("gene >= 120").groupby("group"):
        assert 0.005 < (null.p < 0.05).mean() < 0.065 and null.p.min() > 1e-5
    planted = tests[tests.gene // 20 == tests.group.astype(int)]
    assert (planted.adjusted_p < 0.05).all() and planted.log2_fold_change.median() == pytest.approx(np.log2(3), abs=0.1)


def test_the_demos_planted_peaks_are_markers(demo, demo_data):
    sets = [line.split("\t") for line in (demo_data / "gene-sets.gmt").read_text().splitlines()[:5]]
    genes, peaks = (
        pd.read_parquet(demo / path) for path in ("gene-scores/slice0.values/features.parquet", "peaks.parquet")
    )
    peak_of, found = dict(zip(genes.name, peaks.id, strict=True)), pd.read_parquet(demo / "markers.parquet")
    pairs = set(zip(found.group, found.feature, strict=True))
    assert np.mean([(str(kind), peak_of[gene]) in pairs for kind, own in enumerate(sets) for gene in own[2:]]) > 0.93
