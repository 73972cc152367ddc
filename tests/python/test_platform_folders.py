"""Folders laid out as their vendors describe them, against what pandas and Shapely read from the same files."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import shapely
from helpers import grid, imported, refused, write, write_10x, write_h5ad
from support.programs import stage

DRAWS = np.random.default_rng(0)
GENES = ["Actb", "Gad1", "Mbp", "Sox2", "Olig1", "Snap25", "Aqp4", "Cux2", "Fezf2", "Pvalb", "Sst", "Vip"]
COUNTS, CONTROLS, PLACES = DRAWS.poisson(2, (40, 12)), DRAWS.poisson(1, (40, 2)), DRAWS.uniform(0, 900, (40, 2))
BARCODES = [f"spot{row}" for row in range(40)]


def check(found, barcodes, places=PLACES):
    counts, spots = found
    assert counts.index.tolist() == list(barcodes) and counts.columns.tolist() == GENES
    assert np.array_equal(counts, COUNTS)
    assert places is None or np.allclose(spots[["x", "y"]], places, rtol=1e-12)


def write_market(folder, counts, barcodes=BARCODES, names=("matrix.mtx", "barcodes.tsv", "features.tsv")):
    write(folder / names[1], "\n".join(barcodes))
    write(folder / names[2], "".join(f"{gene}\t{gene}\tGene Expression\n" for gene in GENES))
    scipy.io.mmwrite(folder / names[0], counts.T, comment="a note\n" * 3000)
    return folder


@pytest.mark.parametrize("cells", ["cells.parquet", "cells.csv.gz", "GSM1_cells.csv.gz"])
def test_xenium(tmp_path, cells):
    ids = ["".join(row) + "-1" for row in DRAWS.choice(list("abcdefghijklmnop"), (40, 8))]
    kinds = ["Gene Expression"] * 12 + ["Negative Control Probe", "Unassigned Codeword"]
    write_10x(tmp_path / "x/cell_feature_matrix.h5", np.hstack([COUNTS, CONTROLS]), ids, [*GENES, "N1", "U1"], kinds)
    table = pd.DataFrame({"cell_id": ids, "x_centroid": PLACES[:, 0], "y_centroid": PLACES[:, 1], "cell_area": 80.5})
    (table.to_parquet if cells.endswith("parquet") else table.to_csv)(tmp_path / "x" / cells, index=False)
    write(tmp_path / "x/cell_boundaries.csv.gz", "cell_id,vertex_x,vertex_y\n")
    check(imported(tmp_path, matrix=tmp_path / "x"), ids)


@pytest.mark.parametrize(("corner", "key", "kind"), [("cell", "EntityID", int), ("", "", float)], ids=["new", "old"])
def test_merscope(tmp_path, corner, key, kind):
    ids, folder = [str(4012345678900100001 + cell) for cell in range(40)], tmp_path / "run/region_0"
    counts = pd.DataFrame(np.hstack([COUNTS, CONTROLS]).astype(kind), ids, [*GENES, "Blank-0", "Blank-1"])
    write(folder / "cell_by_gene.csv", counts.to_csv(index_label=corner))
    cells = pd.DataFrame({"fov": 3, "volume": 500.5, "center_x": PLACES[:, 0], "center_y": PLACES[:, 1]}, ids)
    write(folder / "cell_metadata.csv", cells[::-1].to_csv(index_label=key))
    check(imported(tmp_path, matrix=folder.parent), ids)
    stage("import-labels", f"s={folder}", spots=tmp_path / "s.slice", output=tmp_path / "labels.parquet")
    assert pd.read_parquet(tmp_path / "labels.parquet").label.isna().all()
    write(tmp_path / "run/region_1/cell_by_gene.csv", counts.to_csv())
    refused("more than one.*region_1", "import-slice", sample="s", matrix=folder.parent, output=tmp_path / "b.slice")


@pytest.mark.parametrize("is_atomx", [False, True])
def test_cosmx(tmp_path, is_atomx):
    keys = pd.DataFrame({"fov": np.repeat([1, 2], 20), "cell_ID": np.tile(np.arange(1, 21), 2)})
    controls, long_ids = ["NegPrb1", "NegPrb2"], "c_1_" + keys.fov.astype(str) + "_" + keys.cell_ID.astype(str)
    cells = keys.assign(CenterX_local_px=5, CenterY_local_px=5)
    cells[["CenterX_global_px", "CenterY_global_px"]] = PLACES
    if is_atomx:
        controls = ["Negative1", "SystemControl7"]
        cells = cells.assign(cell=long_ids, slide_ID=1, tissue="tissue")
        cells.insert(0, "cell_id", long_ids)
    counts = keys.join(pd.DataFrame(np.hstack([COUNTS, CONTROLS]), columns=GENES + controls))
    outside_cells = counts[counts.cell_ID == 1].assign(cell_ID=0, Actb=9999)
    write(tmp_path / "c/Lung5_exprMat_file.csv.gz", pd.concat([outside_cells, counts]).to_csv(index=False))
    write(tmp_path / "c/Lung5_metadata_file.csv.gz", cells.to_csv(index=False))
    write(tmp_path / "c/Lung5_fov_positions_file.csv", "fov,x_global_px,y_global_px\n1,0,0\n")
    check(imported(tmp_path, matrix=tmp_path / "c"), keys.cell_ID.astype(str) + "_" + keys.fov.astype(str))
    labels = write(tmp_path / "types.csv", keys.assign(type=long_ids)[::-1].to_csv(index=False))
    stage("import-labels", f"s={labels}", spots=tmp_path / "s.slice", output=tmp_path / "labels.parquet")
    assert pd.read_parquet(tmp_path / "labels.parquet").label.tolist() == long_ids.tolist()


def test_visium_hd_segmented_cells(tmp_path):
    shapes = [shapely.MultiPoint(place + DRAWS.normal(0, 9, (9, 2))).convex_hull for place in PLACES]
    shapes[0] = shapely.box(0, 0, 9, 9).difference(shapely.box(1, 1, 3, 4))
    shapes[1] = shapely.box(0, 0, 2, 2).union(shapely.box(5, 5, 9, 8))
    folder, ids = tmp_path / "outs/segmented_outputs", [f"cellid_{3 * cell + 1:09}-1" for cell in range(40)]
    features = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(shape), "properties": {"cell_id": 3 * cell + 1}}
        for cell, shape in enumerate(shapes)
    ]
    for name, own in (("cell", features), ("nucleus", features[:5]), ("graphclust_annotated_cell", features[:5])):
        write(folder / f"{name}_segmentations.geojson", json.dumps({"type": "FeatureCollection", "features": own}))
    write_10x(folder / "filtered_feature_cell_matrix.h5", COUNTS, ids, GENES)
    write_10x(folder / "raw_feature_cell_matrix.h5", COUNTS + 1, ids, GENES)
    write_10x(tmp_path / "outs/binned_outputs/square_008um/filtered_feature_bc_matrix.h5", COUNTS, BARCODES, GENES)
    check(imported(tmp_path, matrix=folder), ids, shapely.get_coordinates(shapely.centroid(shapes)))
    check(imported(tmp_path, matrix=folder.parent), BARCODES, None)


def test_starsolo(tmp_path):
    for name in ("Gene/filtered", "Gene/raw", "GeneFull/filtered", "SJ/raw", "Velocyto/filtered"):
        write_market(tmp_path / "Solo.out" / name, scipy.sparse.coo_matrix(COUNTS + (name != "Gene/filtered")))
    for given in ("Solo.out", "Solo.out/Gene"):
        check(imported(tmp_path, matrix=tmp_path / given), BARCODES, None)


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_matrix])
@pytest.mark.parametrize("kind", ["uint32", "int64", "float32"])
def test_matrix_market_of_every_type_under_long_comments(tmp_path, layout, kind):
    check(imported(tmp_path, matrix=write_market(tmp_path / "m", layout(COUNTS.astype(kind)))), BARCODES, None)


@pytest.mark.parametrize(
    "names", [("matrix_A.mtx", "barcodes_A.tsv", "genes_A.tsv"), ("A_counts.mtx", "A_barcodes.txt", "A_genes.txt")]
)
def test_matrix_market_under_other_names(tmp_path, names):
    folder = write_market(tmp_path / "m", scipy.sparse.coo_matrix(COUNTS), names=names)
    check(imported(tmp_path, matrix=folder), BARCODES, None)


@pytest.mark.parametrize(
    "other",
    ["spatial/tissue_positions_list_old.csv", "spatial/old_tissue_positions.csv", "backup/tissue_positions.csv"],
)
def test_the_vendors_name_wins_over_look_alikes_and_the_log_names_it(tmp_path, other):
    rows = [f"{name},1,0,0,{y},{x}\n" for name, (x, y) in zip(BARCODES, PLACES, strict=True)]
    write(tmp_path / "outs/spatial/tissue_positions_list.csv", "".join(rows))
    write(tmp_path / "outs" / other, "".join(rows[:30]))
    write_market(tmp_path / "outs/filtered_feature_bc_matrix", scipy.sparse.coo_matrix(COUNTS))
    write_10x(tmp_path / "outs/filtered_feature_bc_matrix_old.h5", COUNTS + 1, BARCODES, GENES)
    check(imported(tmp_path, matrix=tmp_path / "outs"), BARCODES)
    log = stage("import-slice", sample="s", matrix=tmp_path / "outs", output=tmp_path / "s.slice")
    assert all(name in log for name in ("spatial/tissue_positions_list.csv", "matrix.mtx", "barcodes.tsv"))


def test_two_samples_in_two_formats_are_not_chosen_between(tmp_path):
    write_10x(tmp_path / "geo/GSM1_filtered_feature_bc_matrix.h5", COUNTS, BARCODES, GENES)
    write(tmp_path / "geo/GSM2_matrix.mtx", "")
    refused("more than one", "import-slice", sample="s", matrix=tmp_path / "geo", output=tmp_path / "s.slice")


def test_a_users_own_cells_csv_is_not_taken_for_xeniums(tmp_path):
    write(tmp_path / "m/cells.csv", "barcode,depth\nspot0,9\n")
    write_h5ad(tmp_path / "m/a.h5ad", COUNTS, GENES, positions=PLACES)
    check(imported(tmp_path, matrix=tmp_path / "m"), BARCODES)


@pytest.mark.parametrize(("header", "step"), [("#BinSize=20\n", 20), ("#BinSize=20\n", 1), ("", 20)])
def test_a_gem_that_is_binned_already_gives_bins_of_equal_area(tmp_path, header, step):
    lines = "".join(f"G\t{x:.0f}\t{y:.0f}\t1\n" for x, y in step * grid(12))
    gem = write(tmp_path / "a.gem", f"{header}geneID\tx\ty\tMIDCount\n{lines}")
    counts, spots = imported(tmp_path, matrix=gem)
    assert counts.G.tolist() == [4] * 36 and spots.x.max() == 200
    refused("multiple of 20", "import-slice", sample="s", matrix=gem, bin_size=50, output=tmp_path / "b.slice")


def test_cell_zero_of_the_vendors_cell_bin_gem_is_a_cell(tmp_path):
    header = "#BinType=CellBin\n#BinSize=Cell\ngeneID\tgeneName\tx\ty\tMIDCount\tCellID\n"
    gem = write(tmp_path / "a.gem", header + "".join(f"E1\tA\t{10 * cell}\t5\t{cell + 1}\t{cell}\n" for cell in (0, 1)))
    assert imported(tmp_path, matrix=gem)[0].E1.to_dict() == {"0": 1, "1": 2}
