"""Matrices as anndata writes them."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support.programs import stage
from support.tables import read_counts

COUNTS = np.random.default_rng(0).poisson(0.4, (70, 30))


def imported(folder, matrix, compression=None, flags=None, **parts):
    obs = parts.pop("obs", {})
    data = anndata.AnnData(matrix, obs=pd.DataFrame(obs, index=[f"spot{row}" for row in range(70)]), **parts)
    data.write_h5ad(folder / "m.h5ad", compression=compression)
    stage("import-slice", sample="s", matrix=folder / "m.h5ad", output=folder / "s.slice", **(flags or {}))
    return read_counts(folder / "s.slice").toarray()


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "int64", "uint64", "float32", "float64"])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_every_layout_and_number_type(tmp_path, layout, dtype, compression):
    assert (imported(tmp_path, layout(COUNTS.astype(dtype)), compression) == COUNTS.astype(dtype)).all()


def test_normalised_values_are_refused_with_the_layer_that_has_counts(tmp_path):
    with pytest.raises(RuntimeError, match=r"m\.h5ad.*normalised.*--layer.*\"raw\""):
        imported(tmp_path, np.log1p(COUNTS), layers={"raw": COUNTS})
    assert not (tmp_path / "s.slice").exists()
    assert (imported(tmp_path, np.log1p(COUNTS), flags={"layer": "raw"}, layers={"raw": COUNTS}) == COUNTS).all()


def test_spots_off_the_tissue_or_without_a_position_are_left_out(tmp_path):
    positions = np.arange(140.0).reshape(70, 2)
    positions[1] = np.nan
    counts = imported(tmp_path, COUNTS, obs={"in_tissue": np.arange(70).clip(max=1)}, obsm={"spatial": positions})
    assert (counts == COUNTS[2:]).all()
    assert (pd.read_parquet(tmp_path / "s.slice" / "spots.parquet")[["x", "y"]].to_numpy() == positions[2:]).all()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Categorical(["b", None] * 35), "b"),
        (pd.array(["b", None] * 35, dtype="string"), "b"),
        (pd.array([3, None] * 35, dtype="Int64"), "3"),
        ([3.0, np.nan] * 35, "3"),
    ],
)
def test_labels_in_every_encoding(tmp_path, column, expected):
    with anndata.settings.override(allow_write_nullable_strings=True):
        imported(tmp_path, COUNTS, obs={"region": column})
    output = tmp_path / "labels.parquet"
    stage("import-labels", f"s={tmp_path}/m.h5ad", spots=tmp_path / "s.slice", label_column="region", output=output)
    assert pd.read_parquet(output).label.fillna("none").tolist() == [expected, "none"] * 35


def test_numbered_features_take_their_intervals_from_var(tmp_path):
    starts = np.arange(30) * 1000
    imported(tmp_path, COUNTS, var={"chr": ["chr2"] * 30, "start": starts, "stop": starts + 500})
    assert pd.read_parquet(tmp_path / "s.slice" / "features.parquet").id[1] == "chr2:1000-1500"


def test_stacked_slices_are_not_taken_for_one(tmp_path):
    positions = np.tile(np.arange(70.0).reshape(35, 2), (2, 1))
    with pytest.raises(RuntimeError, match="several samples"):
        imported(tmp_path, COUNTS, obs={"sample": ["a"] * 35 + ["b"] * 35}, obsm={"spatial": positions})


PLACES = np.arange(140.0).reshape(70, 2)


@pytest.mark.parametrize(
    "parts",
    [
        {"obsm": {"spatial": PLACES, "X_spatial": -PLACES}},
        {"obsm": {"X_spatial": PLACES}, "obs": {"x": 1.0, "y": 2.0}},
        {"obs": {"x_centroid": PLACES[:, 0], "y_centroid": PLACES[:, 1]}},
        {"obs": {"imagerow": PLACES[:, 1], "imagecol": PLACES[:, 0], "array_row": 1, "array_col": 1}},
        {"obsm": {"spatial": PLACES % 10, "spatial_fov": PLACES}, "obs": {"fov": np.arange(70) // 5}},
    ],
    ids=["spatial first", "obsm before obs", "centroids", "pixels before the array", "the whole slide"],
)
def test_where_positions_are_taken_from(tmp_path, parts):
    imported(tmp_path, COUNTS, **parts)
    assert (pd.read_parquet(tmp_path / "s.slice" / "spots.parquet")[["x", "y"]].to_numpy() == PLACES).all()


@pytest.mark.parametrize("column", ["feature_name", "real_gene_name", "SYMBOL"])
def test_symbols_in_a_column_of_var(tmp_path, column):
    symbols = [f"S{gene}" for gene in range(30)]
    imported(tmp_path, COUNTS, var=pd.DataFrame({column: symbols}, [f"ENSG{gene}" for gene in range(30)]))
    assert pd.read_parquet(tmp_path / "s.slice" / "features.parquet").name.tolist() == symbols


def test_peaks_stay_peaks_beside_their_nearest_genes(tmp_path):
    peaks = [f"chr1:{peak}000-{peak}500" for peak in range(1, 31)]
    imported(tmp_path, COUNTS, var=pd.DataFrame({"gene_id": "ENSG1", "gene_name": "A"}, peaks))
    assert pd.read_parquet(tmp_path / "s.slice" / "features.parquet").id.tolist() == peaks
