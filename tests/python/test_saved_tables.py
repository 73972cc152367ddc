"""The sheet, positions and labels as other programs save them, and past their limits."""

import base64
import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from helpers import grid, imported, refused, write, write_h5ad
from support.programs import stage

COUNTS = np.random.default_rng(0).poisson(2, (9, 5))
SPOTS = pd.DataFrame({"barcode": [f"spot{row}" for row in range(9)], "x": grid(3)[:, 0] / 3, "y": grid(3)[:, 1]})


def labels_of(folder, path):
    stage("import-labels", f"s={path}", spots=folder / "s.slice", output=folder / "labels.parquet")
    return pd.read_parquet(folder / "labels.parquet").label.fillna("").tolist()


def planned_samples(folder, sheet):
    stage("sliceweave", "plan", input=sheet, outdir=folder / "out")
    return pd.read_csv(folder / "out/plan/samples.csv", dtype=str)["sample"].tolist()


def test_positions_and_labels_in_a_workbook(tmp_path):
    labels = [1, 2.5, "Layer\n1", "007", None, "#N/A", datetime.date(2024, 3, 1), "海馬", "a, b"]
    book = openpyxl.Workbook()
    book.active.append(["an old table"])
    book.active.sheet_state = "hidden"
    book.create_sheet("Empty")
    sheet = book.create_sheet("Spots")
    for row in ([], ["Exported on 1 May"], [*SPOTS, "label"], *SPOTS.assign(label=labels).to_numpy().tolist()):
        sheet.append([None, *row])
    book.active = 2
    book.save(path := tmp_path / "spots.xlsx")
    _, spots = imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", COUNTS), positions=path)
    assert np.array_equal(spots[["x", "y"]], pd.read_excel(path, "Spots", header=2)[["x", "y"]])
    assert labels_of(tmp_path, path) == ["1", "2.5", "Layer 1", "007", "", "", "2024-03-01", "海馬", "a, b"]
    path.write_bytes(path.read_bytes()[:2000])
    refused("spots.xlsx.*damaged", "import-slice", sample="s", positions=path, output=tmp_path / "b.slice")


def test_a_name_that_starts_with_a_hash_is_not_a_comment(tmp_path):
    for name in "abc":
        write_h5ad(tmp_path / f"{name}.h5ad", COUNTS)
    typed = write(tmp_path / "s.csv", 'sample,matrix\n"#1",a.h5ad\n#off,c.h5ad\n151673,b.h5ad\n')
    rows = {"sample": ["#1", "# off", 151673], "matrix": ["a.h5ad", "c.h5ad", "b.h5ad"]}
    pd.DataFrame(rows).to_excel(tmp_path / "s.xlsx", index=False)
    assert planned_samples(tmp_path, typed) == planned_samples(tmp_path, tmp_path / "s.xlsx") == ["#1", "151673"]


def test_words_for_no_label_mean_none(tmp_path):
    imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", COUNTS))
    labels = ["UNASSIGNED", "Unknown", "not_annotated", "unlabeled", "None", "?", "L1", "Unknown 2", "0"]
    path = write(tmp_path / "l.csv", SPOTS[["barcode"]].assign(label=labels).to_csv(index=False))
    assert labels_of(tmp_path, path) == [""] * 6 + labels[6:]


def test_parquet_whose_arrow_schema_is_not_valid(tmp_path):
    """As R's nanoparquet writes it."""
    table = pyarrow.Table.from_pandas(SPOTS)
    with pyarrow.parquet.ParquetWriter(tmp_path / "p.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(b"\xff" * 4 + bytes(range(60)))})
    assert np.array_equal(imported(tmp_path, positions=tmp_path / "p.parquet")[1][["x", "y"]], SPOTS[["x", "y"]])


@pytest.mark.parametrize("comment", ["# primary_contig=scaffold", "#contig,length,a,b,c=", '# said "so, "'])
def test_any_number_of_comment_lines(tmp_path, comment):
    comments = "".join(f"{comment}{line}\n" for line in range(30_000))
    positions = write(tmp_path / "p.tsv", comments + SPOTS.to_csv(sep="\t", index=False))
    assert np.array_equal(imported(tmp_path, positions=positions)[1][["x", "y"]], SPOTS[["x", "y"]])
    gem = write(tmp_path / "a.gem", comments + "#OffsetX=100\ngeneID\tx\ty\tMIDCount\nA\t1\t2\t3\n")
    assert imported(tmp_path, matrix=gem)[0].A.to_dict() == {"100_0": 3}
    stage("merge-peaks", write(tmp_path / "p.bed", comments + "chr1\t0\t1e+02\n"), output=tmp_path / "peaks.parquet")
    assert pd.read_parquet(tmp_path / "peaks.parquet").id.tolist() == ["chr1:0-100"]


def test_a_table_past_its_limit_is_refused_by_its_size(tmp_path):
    with (tmp_path / "positions.csv").open("wb") as file:
        file.write(b"barcode,x,y\n" + b"b0,1,2\n" * 20_000)
        file.truncate(3 << 30)
    (tmp_path / "positions.csv.gz").write_bytes(gzip.compress(b"b,1\n" * (1 << 22), 6) * 129)
    for name in ("positions.csv", "positions.csv.gz"):
        flags = {"sample": "s", "positions": tmp_path / name, "output": tmp_path / "s.slice"}
        refused(f"{name}: it holds over 2 GiB", "import-slice", **flags)
    (tmp_path / "positions.csv").unlink()


@pytest.mark.parametrize("scale", [1e200, 1e19, 1e-200])
def test_absurd_coordinates_get_a_message(tmp_path, scale):
    matrix = write_h5ad(tmp_path / "m.h5ad", COUNTS, positions=scale * grid(3))
    refused("m.h5ad.*largest coordinate", "import-slice", sample="s", matrix=matrix, output=tmp_path / "s.slice")


def test_one_absurd_spot_among_a_users_components_is_named(tmp_path):
    components = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)
    components[4] = 1e5
    SPOTS.assign(sample="s", embedding=list(components)).to_parquet(pca := tmp_path / "pca.parquet")
    refused('pca.parquet.*"spot4".*as far out', "train", input=pca, output=tmp_path / "e.parquet")


def test_a_workbook_with_a_worksheet_for_each_slice(tmp_path):
    spots = pd.DataFrame({"barcode": [f"spot{row}" for row in range(25)], "x": grid(5)[:, 0], "y": grid(5)[:, 1]})
    with pd.ExcelWriter(book := tmp_path / "positions.xlsx") as writer:
        spots.to_excel(writer, sheet_name="first", index=False)
        spots.assign(x=spots.x + 100).to_excel(writer, sheet_name="Second", index=False)
    assert imported(tmp_path, "second", positions=book)[1].x.tolist() == (spots.x + 100).tolist()
    refused("could both be meant", "import-slice", sample="third", positions=book, output=tmp_path / "third.slice")
