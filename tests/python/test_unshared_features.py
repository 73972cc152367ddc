"""Counts, markers and exports have every feature that any slice has, and the embedding the shared ones."""

import anndata
import numpy as np
import pandas as pd
from helpers import needs_shared, read_slice
from studies import demo_rows, read_fragments, run, saved, toy, write_fragments
from support.programs import stage


def panels():
    """The first slice lacks the first hundred genes, and the last has them in another order."""
    slices = toy(3)
    return slices | {"s0": slices["s0"][:, 100:].copy(), "s2": slices["s2"][:, ::-1].copy()}


def test_a_gene_that_one_slice_lacks_is_counted_and_marked_and_leaves_the_embedding_alone(tmp_path):
    slices = panels()
    out, _ = run(tmp_path, saved(tmp_path, slices))
    joined = anndata.read_h5ad(out / "integrated.h5ad")
    for name, data in slices.items():
        assert (joined[joined.obs["sample"] == name, data.var_names].X != data.X).nnz == 0
        features = pd.read_parquet(out / f"counts/{name}.counts/features.parquet")
        assert set(features.id[features.measured]) == set(data.var_names)
        assert set(features.id[features.shared]) == set(slices["s0"].var_names)
    assert set(joined.var_names[joined.var.slices_measured == 3]) == set(slices["s0"].var_names)
    narrow, _ = run(tmp_path, saved(tmp_path, slices), settings="merge-peaks: {keep-unshared: false}", name="narrow")
    assert anndata.read_h5ad(narrow / "integrated.h5ad").n_vars == 300
    ours, theirs = (np.stack(pd.read_parquet(own / "pca.parquet").embedding) for own in (out, narrow))
    assert np.array_equal(ours, theirs)


def test_a_gene_is_tested_only_where_it_was_measured(tmp_path):
    out, _ = run(tmp_path, saved(tmp_path, panels()))

    def tests(names, **flags):
        folders = [out / f"slices/{name}.slice" for name in names]
        files = {"output": tmp_path / "markers.parquet", "all_tests": tmp_path / "tests.parquet"}
        stage("find-markers", *folders, groups=out / "domains.parquet", **files, **flags)
        table = pd.read_parquet(files["all_tests"]).set_index(["group", "feature"]).sort_index()
        return table[table.index.get_level_values("feature").str[1:].astype(int) < 100]

    for flags in ({}, {"within_slices": "false"}, {"by": "slice"}):
        with_all, where_measured = tests(["s0", "s1", "s2"], **flags), tests(["s1", "s2"], **flags)
        assert where_measured.statistic.abs().max() > 5
        for column in ("statistic", "log2_fold_change"):
            assert np.allclose(with_all.loc[where_measured.index, column], where_measured[column], atol=1e-3), flags
        assert (with_all.drop(where_measured.index).statistic == 0).all()


def test_a_peak_that_one_slice_called_is_counted_in_all_from_fragments(tmp_path):
    rows = demo_rows()
    whole, _ = run(tmp_path, rows, name="whole")
    for row in rows[1:]:
        row["peaks"] = write_fragments(tmp_path / f"{row['sample']}.bed", read_fragments(row["peaks"]).iloc[100:])
    out, _ = run(tmp_path, rows)
    features = pd.read_parquet(out / "counts/slice2.counts/features.parquet")
    assert (len(features), features.shared.sum(), features.measured.all()) == (2000, 1900, True)
    ours, theirs = (read_slice(own / "counts/slice2.counts")[0].to_numpy()[:, :100].sum() for own in (out, whole))
    assert 0.95 * theirs < ours <= theirs


@needs_shared
def test_genes_that_one_patients_file_lacks_reach_the_h5ad(results):
    names = anndata.read_h5ad(results("her2st-cohort") / "integrated.h5ad").var_names
    assert {"PGR", "KRT5", "CD3E", "MS4A1"} <= set(names)


def test_a_gene_that_one_slice_lacks_has_adjusted_values_like_its_counts(tmp_path):
    out, _ = run(tmp_path, saved(tmp_path, panels()), adjusted="true")
    joined = anndata.read_h5ad(out / "integrated.h5ad")
    partly = joined[joined.obs["sample"] != "s0", joined.var.slices_measured < 3]
    counts, adjusted = (np.asarray(own.mean(0)).ravel() for own in (partly.X, partly.layers["adjusted"]))
    assert len(counts) == 100 and np.allclose(adjusted, counts, rtol=0.2)


def test_genes_that_only_one_condition_lists_are_named(tmp_path):
    rows = [row | {"condition": own} for row, own in zip(saved(tmp_path, panels()), "abb", strict=True)]
    assert "100 genes (" in run(tmp_path, rows)[1]
