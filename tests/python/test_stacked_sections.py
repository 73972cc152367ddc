"""Several sections in one file are never one slice, whatever marks them, and `subset` picks one."""

import numpy as np
import pandas as pd
import pytest
from helpers import grid, imported, refused, write, write_10x, write_h5ad
from studies import demo_rows, read_fragments, run, write_fragments
from support.programs import stage

SPOTS = 100
COUNTS = np.random.default_rng(0).poisson(2, (2 * SPOTS, 30))
BASES = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (2 * SPOTS, 16))]
STACKED = np.vstack([grid(10), grid(10)])
SHIFTED = np.vstack([grid(10), grid(10) + 0.1])
APART = np.vstack([grid(10), grid(10) + [20, 0]])
HALVES = ["a"] * SPOTS + ["b"] * SPOTS


def refuses(folder, pattern, **flags):
    refused(pattern, "import-slice", sample="s", output=folder / "no.slice", **flags)


def table(path, barcodes, places, **columns):
    pd.DataFrame({"barcode": barcodes, "x": places[:, 0], "y": places[:, 1], **columns}).to_csv(path, index=False)
    return path


def is_second(found, places=SHIFTED):
    counts, spots = found
    return np.array_equal(counts, COUNTS[SPOTS:]) and np.allclose(spots[["x", "y"]], places[SPOTS:])


@pytest.mark.parametrize("stems", [BASES[:SPOTS], [f"B{spot}x0" for spot in range(SPOTS)]], ids=["bases", "names"])
def test_space_ranger_aggr(tmp_path, stems):
    barcodes = [f"{stem}-{area}" for area in (1, 2) for stem in stems]
    write_10x(tmp_path / "outs/filtered_feature_bc_matrix.h5", COUNTS, barcodes)
    table(tmp_path / "outs/aggr_tissue_positions.csv", barcodes, SHIFTED)
    refuses(tmp_path, "subset.*suffix=1", matrix=tmp_path / "outs")
    refuses(tmp_path, 'no spot has suffix=3.*"1", "2"', matrix=tmp_path / "outs", subset="suffix=3")
    assert is_second(imported(tmp_path, matrix=tmp_path / "outs", subset="suffix=2"))
    assert len(imported(tmp_path, matrix=tmp_path / "outs", trust_inputs="true")[0]) == 2 * SPOTS

    # The section's own positions and labels know nothing of its number in the stack.
    own = table(tmp_path / "own.csv", [f"{stem}-1" for stem in stems], SHIFTED[SPOTS:], label=list("uv") * 50)
    assert is_second(imported(tmp_path, matrix=tmp_path / "outs", positions=own, subset="suffix=2"))
    labels = tmp_path / "labels.parquet"
    stage("import-labels", f"s={own}", "--subset", "s", "suffix=2", spots=tmp_path / "s.slice", output=labels)
    assert pd.read_parquet(labels).label.tolist() == list("uv") * 50


@pytest.mark.parametrize(
    ("spelling", "subset"), [("{1}_{0}-1", "prefix=b"), ("{1}#{0}", "prefix=b"), ("{0}-1-{1}", "suffix=1-b")]
)
def test_tags_on_barcodes_mark_sections_that_lie_side_by_side(tmp_path, spelling, subset):
    barcodes = [spelling.format(*parts) for parts in zip(BASES, HALVES, strict=True)]
    matrix = write_h5ad(tmp_path / "m.h5ad", COUNTS, barcodes=barcodes, positions=APART)
    refuses(tmp_path, "several samples", matrix=matrix)
    assert is_second(imported(tmp_path, matrix=matrix, subset=subset), APART)


@pytest.mark.parametrize(
    ("column", "places"), [("section", APART), ("batch", SHIFTED), ("brain_section_label", SHIFTED)]
)
def test_a_column_marks_them_in_obs_or_in_the_positions(tmp_path, column, places):
    in_obs = {"matrix": write_h5ad(tmp_path / "a.h5ad", COUNTS, positions=places, **{column: HALVES})}
    in_table = {
        "matrix": write_h5ad(tmp_path / "b.h5ad", COUNTS),
        "positions": table(tmp_path / "p.csv", [f"spot{row}" for row in range(200)], places, **{column: HALVES}),
    }
    for flags in (in_obs, in_table):
        refuses(tmp_path, f"subset.*{column}=a", **flags)
        assert is_second(imported(tmp_path, subset=f"{column}=b", **flags), places)
    refuses(tmp_path, f'no column "part".*{column}', subset="part=b", **in_obs)


def test_a_table_of_all_slices_positions_gives_the_rows_of_the_samples_name(tmp_path):
    positions = table(tmp_path / "p.csv", BASES[:SPOTS] * 2, SHIFTED, sample=HALVES)
    matrix = write_h5ad(tmp_path / "m.h5ad", COUNTS[SPOTS:], barcodes=BASES[:SPOTS])
    assert is_second(imported(tmp_path, "b", matrix=matrix, positions=positions))
    refuses(tmp_path, "occurs twice.*subset", matrix=matrix, positions=positions)


def test_repeated_positions_alone_mark_them(tmp_path):
    refuses(tmp_path, "100 of its 200 spots", matrix=write_h5ad(tmp_path / "m.h5ad", COUNTS, positions=STACKED))
    refuses(tmp_path, "several sections", positions=table(tmp_path / "p.csv", BASES, STACKED))


def test_a_prefix_on_names_that_come_again_marks_them(tmp_path):
    barcodes = [f"{half}_{x:.0f}x{y:.0f}" for half, (x, y) in zip(HALVES, STACKED, strict=True)]
    matrix = write_h5ad(tmp_path / "m.h5ad", COUNTS, barcodes=barcodes, positions=SHIFTED)
    refuses(tmp_path, "prefix=a", matrix=matrix)
    assert is_second(imported(tmp_path, matrix=matrix, subset="prefix=b"))


def test_one_section_whose_names_end_in_numbers_is_not_refused(tmp_path):
    for barcodes in ([f"cell-{spot}" for spot in range(100)], [f"{x:.0f}-{y:.0f}" for x, y in grid(10)]):
        matrix = write_h5ad(
            tmp_path / "m.h5ad", COUNTS[:SPOTS], barcodes=barcodes, positions=grid(10), sample_id=barcodes
        )
        assert "warning" not in stage("import-slice", sample="s", matrix=matrix, output=tmp_path / "s.slice")


def test_aggregated_fragments(tmp_path):
    lines = (
        f"chr1\t{start}\t{start + 90}\t{stem}-{library}\t1\n"
        for library, start in ((1, 100), (2, 9100), (2, 9200))
        for stem in BASES[:SPOTS]
    )
    fragments = write(tmp_path / "fragments.tsv", "".join(lines))
    refuses(tmp_path, "subset.*suffix=1", fragments=fragments)
    for positions in ({}, {"positions": table(tmp_path / "p.csv", BASES[:SPOTS], grid(10))}):
        counts, _ = imported(tmp_path, fragments=fragments, subset="suffix=2", **positions)
        assert set(counts.index) == {f"{stem}-2" for stem in BASES[:SPOTS]}
        assert counts.columns.tolist() == ["chr1:9000-9500"] and (counts == 2).all().all()


@pytest.mark.parametrize("mark", ["dataset", "suffix"])
def test_cells_of_two_sections_with_names_of_their_own(tmp_path, mark):
    random, section = np.random.default_rng(0), np.repeat([0, 1], 200)
    names = [f"cell{row}" + f"-{own}" * (mark == "suffix") for row, own in enumerate(section)]
    obs = {"dataset": section.astype(str)} if mark == "dataset" else {}
    counts, places = random.poisson(2, (400, 20)), random.random((400, 2))
    path = write_h5ad(tmp_path / "m.h5ad", counts, barcodes=names, positions=places, **obs)
    refused(f"{mark}=0", "import-slice", sample="s", matrix=path, output=tmp_path / "s.slice")


def test_a_run_picks_each_library_of_aggregated_fragments(tmp_path):
    rows = demo_rows()[:2]
    reads = [read_fragments(row["fragments"]) for row in rows]
    reads[1][3] = reads[1][3].str.replace("-1", "-2")
    both = write_fragments(tmp_path / "aggr.tsv", pd.concat(reads))
    out, _ = run(tmp_path, [row | {"fragments": both, "subset": f"suffix={n}"} for n, row in enumerate(rows, 1)])
    totals = [pd.read_parquet(out / f"counts/slice{n}.counts/qc.parquet").fragments.sum() for n in (0, 1)]
    assert totals == [len(own) for own in reads]
