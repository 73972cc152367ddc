"""Counts as CSV or TSV, as pandas and R write them, either way round."""

import csv

import numpy as np
import pandas as pd
import pytest
from helpers import grid, imported, refused, write
from support.programs import stage

DRAWS = np.random.default_rng(0)
GENES = ["Actb", "Gad1", "Mbp", "Sox2", "Olig1", "Snap25", "Aqp4", "Cux2", "Fezf2", "Pvalb", "Sst", "Vip"]
BARCODES = ["".join(row) + "-1" for row in DRAWS.choice(list("ACGT"), (25, 16))]
COUNTS = pd.DataFrame(DRAWS.poisson(2, (25, 12)), BARCODES, GENES)


def check(folder, text, expected=COUNTS, name="m.csv", **flags):
    counts, spots = imported(folder, matrix=write(folder / name, text), **flags)
    assert counts.to_dict("split") == expected.to_dict("split")
    return spots


@pytest.mark.parametrize("table", [COUNTS, COUNTS.T], ids=["spots", "genes"])
@pytest.mark.parametrize(
    "options",
    [{}, {"sep": "\t", "index_label": False}, {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC}, {"sep": ";"}],
    ids=["pandas", "write.table", "spaces", "semicolons"],
)
def test_either_way_round(tmp_path, table, options):
    check(tmp_path, table.to_csv(**options), name="m.txt.gz")
    check(tmp_path, "\ufeffRaw counts\n# by Kim\n" + table.astype(float).to_csv(lineterminator="\r\n", **options))


@pytest.mark.parametrize(
    ("spots", "features"),
    [
        ([f"{x:.0f}x{y:.0f}" for x, y in grid(5)], GENES),
        ([f"A{spot}" for spot in range(25)], [f"ENSG{gene:011}" for gene in range(12)]),
        ([str(spot) for spot in range(25)], [f"chr1:{peak}000-{peak}500" for peak in range(1, 13)]),
    ],
)
def test_names_of_other_kinds(tmp_path, spots, features):
    table = pd.DataFrame(COUNTS.to_numpy(), spots, features)
    for own in (table, table.T):
        check(tmp_path, own.to_csv(), table)


def test_names_that_tell_nothing_need_positions_or_the_setting(tmp_path):
    table = pd.DataFrame(COUNTS.to_numpy(), [f"a{row}" for row in range(25)], [f"b{row}" for row in range(12)])
    matrix, positions = write(tmp_path / "m.csv", table.to_csv()), tmp_path / "p.csv"
    refused("cannot tell.*--rows", "import-slice", sample="s", matrix=matrix, output=tmp_path / "s.slice")
    pd.DataFrame(grid(5), table.index, ["x", "y"]).to_csv(positions)
    for own, rows in ((table, "spots"), (table.T, "features")):
        check(tmp_path, own.to_csv(), table, rows=rows)
        check(tmp_path, own.to_csv(), table, positions=positions)


def test_columns_that_describe_the_rows_are_not_counts(tmp_path):
    described = COUNTS.assign(x=grid(5)[:, 0], y=grid(5)[:, 1], label=["T", "B", "T", "B", "T"] * 5)
    assert np.array_equal(check(tmp_path, described.to_csv())[["x", "y"]], grid(5))
    stage("import-labels", f"s={tmp_path}/m.csv", spots=tmp_path / "s.slice", output=tmp_path / "l.parquet")
    assert pd.read_parquet(tmp_path / "l.parquet").label.tolist() == described.label.tolist()

    summed = pd.concat([COUNTS, COUNTS.sum().to_frame("Total").T]).assign(Total=lambda table: table.sum(axis=1))
    check(tmp_path, summed.assign(barcode=summed.index).to_csv(index=False))

    ids = [f"E{gene}" for gene in range(12)]
    front = pd.DataFrame({"gene_id": ids, "gene_name": GENES, "Length": 900})
    by_r = COUNTS.T.rename(columns=lambda name: name.replace("-", ".")).reset_index(drop=True)
    check(tmp_path, front.join(by_r).to_csv(), COUNTS.set_axis(ids, axis=1))
    assert pd.read_parquet(tmp_path / "s.slice/features.parquet").name.tolist() == GENES


def test_lines_longer_than_a_block(tmp_path):
    table = pd.DataFrame(DRAWS.poisson(0.2, (4, 60_000)), GENES[:4], [f"spot_{spot:06}" for spot in range(60_000)])
    counts, _ = imported(tmp_path, matrix=write(tmp_path / "m.csv", table.to_csv()))
    assert np.array_equal(counts, table.T) and counts.index.tolist() == table.columns.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (np.log1p(COUNTS).to_csv(), "line 2.*not raw counts"),
        (COUNTS.to_csv()[:-9], "line 26.*truncated"),
        (COUNTS.mask(COUNTS == 0).to_csv(na_rep="NA"), '"NA" is not a count'),
        (COUNTS.to_csv().replace(",3,", ',"3,000",'), "decimals or thousands"),
        (COUNTS.to_csv(header=False), "with a header"),
        ("chr1\t10\t90\tAAAC\t1\nchr1\t20\t99\tAAAG\t1\n", "Fragments go under"),
    ],
    ids=["normalised", "cut", "missing", "grouped", "no header", "fragments"],
)
def test_what_is_not_a_table_of_counts_is_refused(tmp_path, text, cause):
    refused(cause, "import-slice", sample="s", matrix=write(tmp_path / "m", text), output=tmp_path / "s.slice")


def test_joined_positions_and_measures_are_no_genes(tmp_path):
    random, genes = np.random.default_rng(0), [f"Gene{number}" for number in range(30)]
    table = pd.DataFrame(random.poisson(2, (40, 30)), pd.Index([f"b{row}" for row in range(40)], name="barcode"), genes)
    for name in ["array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres", "nCount_RNA", "leiden", "area"]:
        table[name] = random.permutation(40)
    table["in_tissue"] = [0] * 3 + [1] * 37
    table.to_csv(tmp_path / "m.csv")
    counts, _ = imported(tmp_path, matrix=tmp_path / "m.csv")
    assert list(counts) == genes and (counts.to_numpy() == table[genes].to_numpy()[3:]).all()
